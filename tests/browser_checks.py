"""Repeat in a browser the moves that `controls.check_controls` recorded in a kernel."""

from browser import create_notebook
from exercises import format_kernel_import
from playwright.sync_api import TimeoutError as BrowserTimeoutError

CONTROLS = format_kernel_import("controls")
SHOWS_OUTPUTS = """([area, expected]) => {
    const summarize = node => {
        const copy = node.cloneNode(true);
        copy.querySelectorAll('style, mjx-container, .jp-InternalAnchorLink').forEach(child => child.remove());
        const sources = [...copy.querySelectorAll('img')].map(image => image.src);
        return (copy.textContent + sources).replace(/\\s/g, '');
    };
    // Plotly adds keys to the traces that it receives.
    const contains = (actual, subset) => subset && typeof subset === 'object'
        ? Object.entries(subset).every(([key, value]) => contains(actual?.[key], value))
        : actual === subset;
    const nodes = area.querySelectorAll('.jp-OutputArea-output');
    return nodes.length === expected.length && expected.every((output, index) => output.traces
        ? contains((nodes[index].querySelector('.js-plotly-plot') ?? nodes[index]).data, output.traces)
        : summarize(nodes[index]) === summarize(new DOMParser().parseFromString(output.html, 'text/html').body));
}"""


def apply_action(control, method, argument):
    match method:
        case "upload":
            with control.page.expect_file_chooser() as chooser:
                control.get_by_role("button").click()
            chooser.value.set_files(argument)
        case "fill":
            control.locator("input, textarea").fill(argument)
        case "toggle":
            checkbox = control.locator("input")
            (checkbox if checkbox.count() else control).click()
        case "select":
            control.locator("select").select_option(index=argument[0])
        case "choose":
            control.locator("button, input").nth(argument[0]).click()
        case "slide":
            index, count = argument
            keys = ["End"] if index == count - 1 else ["Home", *["ArrowRight"] * index]
            for key in keys:
                control.locator(".noUi-handle").press(key)


def check_move(notebook, index, timeout_seconds):
    move = notebook.evaluate_python(f"{CONTROLS}.start_browser_move({index})")
    panel = notebook.page.locator(".vk-panel").nth(move["panel_index"])
    apply_action(panel.locator(f".vk-control-{move['control_name']}"), *move["action"])
    if move["has_button"]:
        panel.get_by_text("to apply the change").wait_for()
        panel.locator("button.mod-primary").click()
    area = panel.locator(".vk-output")
    try:
        arguments = [area.element_handle(), move["expected"]]
        notebook.page.wait_for_function(
            SHOWS_OUTPUTS, arg=arguments, polling=200, timeout=timeout_seconds * 1000
        )
    except BrowserTimeoutError:
        raise AssertionError(
            f"After {move['action']} on {move['control_name']!r}, the browser does not show the draw "
            f"function's result, {str(move['expected'])[:600]}. It shows: {panel.inner_text()}"
        ) from None
    notebook.evaluate_python(f"{CONTROLS}.finish_browser_move({index})")


def check_panels_in_browser(lab, connection_file, timeout_seconds=30):
    """Display a running kernel's panels, and assert that each move shows the outputs recorded for it."""
    with lab.attach(create_notebook(f"{CONTROLS}.display_panels()"), connection_file) as notebook:
        notebook.run_all()
        for index in range(notebook.evaluate_python(f"len({CONTROLS}.MOVES)")):
            check_move(notebook, index, timeout_seconds)
        assert notebook.get_errors() == []

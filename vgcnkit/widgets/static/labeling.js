function render({ model, el }) {
  el.classList.add("vk-labeling");
  el.innerHTML = `<div class="vk-preview"><img alt="The clip to label, playing in a loop"></div>
    <div class="vk-form"><b class="vk-heading"></b><div class="vk-clip-name"></div><div class="vk-classes"></div>
    <div><input type="text" placeholder="Type a class, then Enter" aria-label="Class name"></div>
    <div class="vk-actions"></div><div class="vk-message" role="status"></div></div>`;
  const find = (selector) => el.querySelector(selector);
  const input = find("input");
  let isWaiting = false;

  // The kernel ignores a message whose step is outdated, so a label never reaches a clip that was not shown.
  function send(action, label = "") {
    if (isWaiting) return;
    isWaiting = true;
    el.classList.add("vk-outdated");
    model.send({ action, label, step: model.get("view").step });
  }

  function createButton(text, action, label) {
    const button = document.createElement("button");
    button.className = "jupyter-widgets jupyter-button";
    button.textContent = text;
    button.disabled = !model.get("view").enabledActions.includes(action);
    button.addEventListener("click", (event) => event.detail > 1 || send(action, label));
    return button;
  }

  function update() {
    const view = model.get("view");
    find("img").hidden = !view.preview;
    if (view.preview) find("img").src = view.preview;
    find(".vk-heading").textContent = view.heading;
    find(".vk-clip-name").textContent = view.clipName;
    find(".vk-message").textContent = view.message;
    find(".vk-classes").replaceChildren(...view.classes.map((name) => createButton(name, "label", name)));
    find(".vk-actions").replaceChildren(...view.actions.map(([action, text]) => createButton(text, action)));
    input.disabled = !view.enabledActions.includes("label");
    el.dataset.step = view.step;
    el.classList.remove("vk-outdated");
    isWaiting = false;
  }

  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || isWaiting || !input.value.trim()) return;
    send("label", input.value);
    input.value = "";
  });
  model.on("change:view", update);
  update();
}

export default { render };

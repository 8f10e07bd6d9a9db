function render({ model, el }) {
  const button = el.appendChild(document.createElement("button"));
  button.className = "jupyter-widgets jupyter-button mod-primary";
  button.textContent = model.get("description");
  const updateState = () => (button.disabled = model.get("disabled"));
  model.on("change:disabled", updateState);
  updateState();

  button.addEventListener("click", (event) => {
    if (event.detail > 1) return; // the second click of a double click
    button.disabled = true; // a busy kernel would disable it only after further clicks were queued
    model.send({ type: "click" });
  });
}

export default { render };

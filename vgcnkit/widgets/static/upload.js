function render({ model, el }) {
  const button = el.appendChild(document.createElement("button"));
  button.className = "jupyter-widgets jupyter-button";
  button.textContent = model.get("description");

  const message = el.appendChild(document.createElement("span"));
  const updateMessage = () => (message.textContent = model.get("message"));
  model.on("change:message", updateMessage);
  updateMessage();

  const input = document.createElement("input");
  input.type = "file";
  input.accept = model.get("accept");
  button.addEventListener("click", () => input.click());

  let file, transferId;
  input.addEventListener("change", () => {
    if (!input.files.length) return;
    [file, transferId] = [input.files[0], String(Math.random())];
    input.value = ""; // otherwise choosing the same file again fires no event
    model.send({ type: "start", transferId, name: file.name, size: file.size });
  });

  // The kernel requests one chunk at a time.
  model.on("msg:custom", async (request) => {
    if (request.transferId !== transferId) return;
    try {
      const chunk = await file.slice(request.start, request.stop).arrayBuffer();
      model.send({ type: "chunk", transferId: request.transferId }, undefined, [chunk]);
    } catch {
      model.send({ type: "error", transferId: request.transferId });
    }
  });
}

export default { render };

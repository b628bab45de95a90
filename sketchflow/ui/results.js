element.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { index, prompt, seed } = button.dataset;
  if (index) {
    for (const cell of element.querySelectorAll("[data-index]")) {
      cell.setAttribute("aria-pressed", cell === button);
    }
    trigger("select", { index: Number(index) });
  }
  if (prompt) trigger("submit", { prompt });
  if (seed) trigger("copy");
});

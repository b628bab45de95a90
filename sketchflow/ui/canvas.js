const MIN_STEP = 0.008;
let pen = null;

function extend(event) {
  const screen = new DOMPoint(event.clientX, event.clientY);
  const { x, y } = screen.matrixTransform(pen.line.ownerSVGElement.getScreenCTM().inverse());
  const point = [x, y].map((value) => Number(Math.max(-1, Math.min(1, value)).toFixed(4)));
  const last = pen.points.at(-1);
  if (last && Math.hypot(point[0] - last[0], point[1] - last[1]) < MIN_STEP) return;
  // The first point twice, so that a tap shows as a dot.
  pen.points.push(...(last ? [point] : [point, point]));
  pen.line.setAttribute("points", pen.points.flat().join());
}

element.addEventListener("pointerdown", (event) => {
  const canvas = event.target.closest(".canvas");
  if (!canvas || pen || event.button) return;
  canvas.setPointerCapture(event.pointerId);
  const line = canvas.appendChild(document.createElementNS(canvas.namespaceURI, "polyline"));
  pen = { id: event.pointerId, line, points: [] };
  extend(event);
});

element.addEventListener("pointermove", (event) => {
  if (pen?.id === event.pointerId) extend(event);
});

for (const ending of ["pointerup", "pointercancel"]) {
  element.addEventListener(ending, (event) => {
    if (pen?.id !== event.pointerId) return;
    props.value = [...props.value, pen.points];
    pen = null;
  });
}

element.addEventListener("click", (event) => {
  const { keep } = event.target.dataset;
  if (keep) props.value = props.value.slice(0, Number(keep));
});

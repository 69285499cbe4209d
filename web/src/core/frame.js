// Whatever changes state calls `redraw`, and the page is drawn once for each frame.

let draw = () => {};
let isDue = false;

/** @param {() => void} page */
export function drawWith(page) {
  draw = page;
  redraw();
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    draw();
  });
}

// Whatever changes state calls `redraw`, and the page is drawn once for each frame.

let draw = () => {};
let isFrameRequested = false;

/**
 * Sets the function that draws the page, and asks for the first draw.
 * @param {() => void} drawPage
 */
export function drawWith(drawPage) {
  draw = drawPage;
  redraw();
}

/** Asks for the page to be drawn at the next animation frame. Many calls give one draw. */
export function redraw() {
  if (isFrameRequested) return;
  isFrameRequested = true;
  requestAnimationFrame(drawIfRequested);
}

/** Draws at once what would be drawn at the next frame. */
export function drawIfRequested() {
  if (!isFrameRequested) return;
  isFrameRequested = false;
  draw();
}

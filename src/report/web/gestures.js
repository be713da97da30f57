// Mouse, pen and touch on a drawing, as drags, pinches and taps.

/** Pixels that a pointer may stray and still tap. */
const TAP_SLACK = 5;

/**
 * @typedef {object} Gestures distances are in pixels, since the last call
 * @property {(event: PointerEvent, across: number, down: number) => void} drag
 * @property {(factor: number, across: number, down: number) => void} [pinch] by two fingers
 * @property {(event: PointerEvent) => void} tap
 */

/** @param {HTMLElement} drawing @param {Gestures} gestures */
export function onGestures(drawing, { drag, pinch, tap }) {
  /** The last event of each pointer that is down. @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  let dragging = false;
  let pinched = false;
  /** @param {PointerEvent} a @param {PointerEvent} b */
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  drawing.addEventListener('pointerdown', (event) => {
    drawing.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    pinched = pointers.size > 1;
    dragging = false;
  });
  drawing.addEventListener('pointermove', (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    // A finger that sets out up or down scrolls the page, and the browser will cancel it.
    const scrolls = event.pointerType === 'touch' && Math.abs(down) > Math.abs(across);
    if (!pinched && !dragging && (apart(event, last) < TAP_SLACK || scrolls)) return;
    dragging = true;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other)
      pinch?.((apart(event, other) || 1) / (apart(last, other) || 1), across / 2, down / 2);
    else if (!pinched) drag(event, across, down);
  });
  drawing.addEventListener('pointerup', (event) => {
    const last = pointers.get(event.pointerId);
    pointers.delete(event.pointerId);
    if (last && !pinched && !dragging && apart(event, last) < TAP_SLACK) tap(event);
  });
  drawing.addEventListener('pointercancel', (event) => pointers.delete(event.pointerId));
  // One finger may still scroll the page, but two belong to the drawing.
  drawing.style.touchAction = 'pan-y';
  drawing.addEventListener('touchmove', (event) => pinched && event.preventDefault(), {
    passive: false,
  });
}

// Real touches, for tests of pages in Chromium.
import { setTimeout } from 'node:timers/promises';

/** On an element. Places are [x, y] from its middle, in pixels. */
export async function touchOn(page, selector) {
  const { x, y, width, height } = await page.locator(selector).first().boundingBox();
  const session = await page.context().newCDPSession(page);
  const pointOf = ([across, down], id) => ({
    x: x + width / 2 + across,
    y: y + height / 2 + down,
    id,
  });
  const send = (type, ...places) =>
    session.send('Input.dispatchTouchEvent', { type, touchPoints: places.map(pointOf) });
  return {
    async swipe(from, to) {
      await send('touchStart', from);
      for (const share of [0.25, 0.5, 1]) {
        await send(
          'touchMove',
          from.map((start, axis) => start + (to[axis] - start) * share),
        );
      }
      // A finger that lifts while it moves would fling the page on under the next step.
      await setTimeout(200);
      await send('touchEnd');
    },
    async spread() {
      await send('touchStart', [-20, 0], [20, 0]);
      await send('touchMove', [-80, 0], [80, 0]);
      await send('touchEnd');
    },
  };
}

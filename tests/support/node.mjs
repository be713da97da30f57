// Debian 12 has Node 18, and a few of the tools that the tests run need a newer one.

/**
 * Options for `test` or `describe` that skip it, with the reason, on a Node older than `major`.
 * CI sets KEYTRIM_SKIP=no, and the test then runs and fails there.
 * @param {number} major @param {string} what needs that version
 */
export function needsNode(major, what) {
  const isTooOld = parseInt(process.versions.node) < major && process.env.KEYTRIM_SKIP !== 'no';
  return { skip: isTooOld && `${what} needs Node ${major}` };
}

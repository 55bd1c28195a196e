/** Reports count code points, as Python does. JavaScript strings count UTF-16 units. */

/**
 * A function from a code-point offset in `text` to its UTF-16 offset.
 * @param {string} text
 * @returns {(codePoints: number) => number}
 */
export function utf16Offsets(text) {
  const offsets = [0];
  let units = 0;
  for (const character of text) offsets.push((units += character.length));
  return (codePoints) => offsets[codePoints] ?? text.length;
}

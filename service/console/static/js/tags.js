// Captions on the picture. They are gathered while it is painted, and then laid out so that none covers another.

const INK = "#0c1420";
const NARROW_PIXELS = 500;
const MOST_LETTERS = 60;
/** The rows that a crowded tag tries in turn: from 0 up above its box, and from -1 down below it. */
const ROWS = [0, -1, 1, -2, 2, -3];

const collide = (a, b) =>
  a.left < b.left + b.across &&
  b.left < a.left + a.across &&
  a.top < b.top + b.down &&
  b.top < a.top + a.down;

/**
 * A tag stands on `point`, or else hangs under `bottom`. `brief` replaces `text` where room is short.
 * Tags without one, such as the names of zones, choose their places first.
 */
export function addTag({ tags }, text, point, colour, { brief, bottom = point[1] } = {}) {
  if (text) tags.push({ text: text.slice(0, MOST_LETTERS), brief, point, bottom, colour });
}

export function paintTags(surface) {
  const { context, width } = surface;
  const size = width < NARROW_PIXELS ? 10 : 12;
  context.font = `600 ${size}px system-ui, sans-serif`;
  for (const { text, colour, left, top, across, down } of layOut(surface, size)) {
    context.fillStyle = colour;
    context.fillRect(left, top, across, down);
    context.fillStyle = INK;
    context.fillText(text, left + 4, top + size + 1);
  }
}

/** Every tag gets a place for its brief text, and then on a wide picture its whole text if that fits. */
function layOut(surface, size) {
  const tags = surface.tags.toSorted((a, b) => Boolean(a.brief) - Boolean(b.brief));
  const spots = [];
  const isFree = (spot, but) => spots.every((other) => other === but || !collide(spot, other));
  for (const tag of tags) {
    const spotIn = (row) => place(surface, tag, tag.brief ?? tag.text, size, row);
    spots.push(spotIn(ROWS.find((row) => isFree(spotIn(row))) ?? 0));
  }
  if (surface.width < NARROW_PIXELS) return spots;
  tags.forEach((tag, index) => {
    const whole = place(surface, tag, tag.text, size, spots[index].row);
    if (isFree(whole, spots[index])) spots[index] = whole;
  });
  return spots;
}

/** The rectangle of a tag in one of the `ROWS`, in pixels and inside the picture. */
function place({ context, width, height }, { point: [x, y], bottom, colour }, text, size, row) {
  const [across, down] = [context.measureText(text).width + 8, size + 6];
  const within = (value, most) => Math.max(Math.min(value, most), 0);
  const left = within(x * width - 1, width - across);
  const top = within((row < 0 ? bottom : y) * height - (row + 1) * down, height - down);
  return { text, colour, row, left, top, across, down };
}

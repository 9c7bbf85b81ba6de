// Points are [x, y] in fractions of the picture. Boxes are the API's, in pixels.

export const clamp = (value) => Math.min(Math.max(value, 0), 1);

/** Its sign is the side of the line on which `point` lies. */
export const signedArea = (start, end, point) =>
  (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0]);

export const sideOf = ({ start, end, inside }) => Math.sign(signedArea(start, end, inside));

/** A line whose `inside` is just off its middle: `side` is 1 or -1. */
export function lineFacing(start, end, side) {
  const [[x1, y1], [x2, y2]] = [start, end];
  const point = [
    clamp((x1 + x2) / 2 - side * 0.1 * (y2 - y1)),
    clamp((y1 + y2) / 2 + side * 0.1 * (x2 - x1)),
  ];
  // A line along the picture's edge has only one side.
  return {
    start,
    end,
    inside: Math.abs(signedArea(start, end, point)) > 1e-8 ? point : [0.5, 0.5],
  };
}

/** A box from two opposite corners. */
export function pixelBox([[x1, y1], [x2, y2]], width, height) {
  return {
    x: Math.min(x1, x2) * width,
    y: Math.min(y1, y2) * height,
    width: Math.abs(x2 - x1) * width,
    height: Math.abs(y2 - y1) * height,
  };
}

export const cornersOf = (box, { width, height }) => [
  [box.x / width, box.y / height],
  [(box.x + box.width) / width, (box.y + box.height) / height],
];

export const rectangle = ([x1, y1], [x2, y2]) => [
  [x1, y1],
  [x2, y1],
  [x2, y2],
  [x1, y2],
];

/** Intersection over union. */
export function overlap(a, b) {
  const shared = (start, size) =>
    Math.max(Math.min(a[start] + a[size], b[start] + b[size]) - Math.max(a[start], b[start]), 0);
  const area = shared("x", "width") * shared("y", "height");
  return area / (a.width * a.height + b.width * b.height - area);
}

/** The smallest track of a frame's result that is in view at `point`. */
export function trackAt(result, [x, y]) {
  const covers = ({ box, status }) => {
    const [[left, top], [right, bottom]] = cornersOf(box, result);
    return status !== "lost" && left <= x && x <= right && top <= y && y <= bottom;
  };
  return result?.tracks.filter(covers).sort((a, b) => a.box.height - b.box.height)[0];
}

/** Whether `point` is inside a polygon, or within `reach` of a segment. */
export function touches(points, point, reach) {
  const [x, y] = point;
  if (points.length === 2) {
    const [[x1, y1], [x2, y2]] = points;
    const along = clamp(
      ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2),
    );
    return Math.hypot(x1 + along * (x2 - x1) - x, y1 + along * (y2 - y1) - y) < reach;
  }
  const crossed = points.filter(([x1, y1], index) => {
    const [x2, y2] = points.at(index - 1);
    return y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1);
  });
  return crossed.length % 2 === 1;
}

/** `points` moved by the way from `from` to `to`, as far as they stay in the picture. */
export function shifted(points, from, to) {
  const way = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    return Math.min(Math.max(to[axis] - from[axis], -Math.min(...values)), 1 - Math.max(...values));
  });
  return points.map(([x, y]) => [clamp(x + way[0]), clamp(y + way[1])]);
}

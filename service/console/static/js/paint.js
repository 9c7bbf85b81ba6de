// Tracks, trails, zones and lines on a canvas. A `surface` is { context, width, height, tags }.

import { cornersOf, signedArea } from "./geometry.js";
import { addTag } from "./tags.js";

const PALETTE = [
  "#38bdf8",
  "#fb923c",
  "#4ade80",
  "#f472b6",
  "#facc15",
  "#a78bfa",
  "#2dd4bf",
  "#f87171",
  "#a3e635",
  "#e879f9",
  "#fed7aa",
];
const DASHES = { tracking: [], occluded: [6, 4], lost: [2, 4] };
const REGION = "#ffffff";
const IGNORED = "#f87171";
const GROUND = "#facc15";
const LOITERING = "#ff5252";
const ARROW = 26;

export const TRAIL_SECONDS = 2;
export const colourOf = (id) => PALETTE[(id - 1) % PALETTE.length];
/** Every track of the motion detector has the same label, which would only cover the picture. */
export const nameOf = (id, label) => (label && label !== "motion" ? `#${id} ${label}` : `#${id}`);

/** `results` are those of the last moments, oldest first. The track `marked` stands out. */
export function paintTracks(
  surface,
  results,
  { trails = true, lost = false, loitering = new Set(), marked } = {},
) {
  const now = results.at(-1);
  if (!now) return;
  const paths = new Map(now.tracks.map((track) => [track.id, []]));
  for (const result of trails ? results : []) {
    for (const { id, box, status } of result.tracks) {
      const foot = [(box.x + box.width / 2) / result.width, (box.y + box.height) / result.height];
      if (status !== "lost") paths.get(id)?.push(foot);
    }
  }
  for (const { id, label, status, box, speed } of now.tracks) {
    if (status === "lost" && !lost) continue;
    const notes = [
      nameOf(id, label),
      loitering.has(id) && "loitering",
      typeof speed === "number" && `${speed.toFixed(1)} m/s`,
    ];
    const caption = status === "lost" ? "" : notes.filter(Boolean).join(" · ");
    stroke(surface, paths.get(id), colourOf(id));
    const colour = loitering.has(id) ? LOITERING : colourOf(id);
    if (id === marked) paintBox(surface, cornersOf(box, now), `▼ ${notes[0]}`, REGION);
    else
      paintBox(surface, cornersOf(box, now), caption, colour, {
        dashes: DASHES[status],
        brief: nameOf(id),
      });
    if (loitering.has(id)) fill(surface, `${LOITERING}33`);
  }
}

/** All points are fractions of the picture. */
export function paintBox(
  surface,
  [[left, top], [right, bottom]],
  caption,
  colour,
  { dashes = [], brief } = {},
) {
  stroke(
    surface,
    [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
    ],
    colour,
    { closed: true, dashes },
  );
  addTag(surface, caption, [Math.min(left, right), Math.min(top, bottom)], colour, {
    brief,
    bottom: Math.max(top, bottom),
  });
}

export function paintZone(surface, { name, points }, closed = true, colour = REGION) {
  stroke(surface, points, colour, { closed });
  fill(surface, `${colour}22`);
  addTag(
    surface,
    name,
    points.reduce((a, b) => (b[1] < a[1] ? b : a)),
    colour,
  );
}

export function paintHandle(surface, [x, y], colour = REGION) {
  const [across, down] = [4 / surface.width, 4 / surface.height];
  paintBox(
    surface,
    [
      [x - across, y - down],
      [x + across, y + down],
    ],
    "",
    colour,
  );
  fill(surface, colour);
}

export function paintGround(surface, spots) {
  spots.forEach(({ point }, index) => {
    paintHandle(surface, point, GROUND);
    addTag(surface, `ground ${index + 1}`, [point[0], point[1] - 6 / surface.height], GROUND);
  });
}

/** An arrow points to the side that counts as in. */
export function paintLine(surface, { name, start, end, inside }, caption = name) {
  const { width, height } = surface;
  stroke(surface, [start, end], REGION);
  const side = Math.sign(signedArea(start, end, inside));
  const angle =
    Math.atan2((end[1] - start[1]) * height, (end[0] - start[0]) * width) + (side * Math.PI) / 2;
  const from = ([x, y], way, length) => [
    x + (Math.cos(way) * length) / width,
    y + (Math.sin(way) * length) / height,
  ];
  const middle = [(start[0] + end[0]) / 2, (start[1] + end[1]) / 2];
  const tip = from(middle, angle, ARROW);
  stroke(surface, [middle, tip], REGION);
  stroke(surface, [from(tip, angle + 2.5, 9), tip, from(tip, angle - 2.5, 9)], REGION);
  addTag(surface, caption, start, REGION);
}

export function paintRegions(
  surface,
  { zones, lines, detector_options },
  captionOf = (line) => line.name,
) {
  detector_options.ignore.forEach((points, index) =>
    paintZone(surface, { name: `ignored ${index + 1}`, points }, true, IGNORED),
  );
  for (const zone of zones) paintZone(surface, zone);
  for (const line of lines) paintLine(surface, line, captionOf(line));
}

/** Fills the latest stroke. */
function fill({ context }, colour) {
  context.fillStyle = colour;
  context.fill();
}

function stroke({ context, width, height }, points, colour, { closed = false, dashes = [] } = {}) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x * width, y * height);
  if (closed) context.closePath();
  context.setLineDash(dashes);
  context.lineJoin = "round";
  // A dark edge keeps the stroke visible on any picture.
  for (const [style, thickness] of [
    ["#0006", 4],
    [colour, 2],
  ]) {
    context.strokeStyle = style;
    context.lineWidth = thickness;
    context.stroke();
  }
}

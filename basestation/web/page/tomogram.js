// Painting a tomogram. Its colours run from dark to light, so they read in grey too.

const STOPS = [[38, 20, 80], [52, 84, 140], [34, 146, 140], [110, 202, 96], [250, 232, 60]];

export const COLOUR_BAR = `linear-gradient(to top, ${STOPS.map((stop) => `rgb(${stop})`)})`;

export function paint(canvas, { permittivity, low, high }) {
  canvas.width = canvas.height = permittivity.length;
  const pixels = permittivity.flat().flatMap((value) =>
    value == null ? [0, 0, 0, 0] : [...colourOf((value - low) / (high - low)), 255]);
  canvas.getContext("2d").putImageData(new ImageData(new Uint8ClampedArray(pixels), canvas.width), 0, 0);
}

function colourOf(share) {
  const place = Math.min(1, Math.max(0, share)) * (STOPS.length - 1);
  const below = Math.min(STOPS.length - 2, Math.floor(place));
  return STOPS[below].map((level, k) => level + (place - below) * (STOPS[below + 1][k] - level));
}

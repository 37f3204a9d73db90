// How far a picture can be trusted, and why one is left out, in a grower's words.

// By its error in grey levels.
const GRADES = [
  [6, "very close", "Leaves have their true shape and colour, but small spots may be missing."],
  [12, "close", "Trust the plants' size and colour, but not spots or the edges of leaves."],
  [20, "rough", "It shows where the plants are, but not single leaves."],
  [Infinity, "very rough", "Trust only its broad patches of colour."],
];
const REASONS = {
  dark: "too dark",
  burnt: "too bright",
  colourless: "without colour",
  blocked: "blocked or fogged",
  left_out: "left out by a note",
};

export function trustOf({ error }) {
  const [, grade, advice] = GRADES.find(([most]) => error < most);
  return { grade, advice };
}

export const reasonsOf = ({ flags }) => flags.map((flag) => REASONS[flag] ?? flag).join(", ");

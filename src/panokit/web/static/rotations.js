// panokit's conventions: X right, Y forward, Z up, and R = Rz(-yaw) Rx(pitch) Ry(roll) in degrees.

export const DEGREE = Math.PI / 180;

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const apply = (matrix, vector) => matrix.map((row) => dot(row, vector));
export const transposed = (matrix) => matrix.map((_, col) => matrix.map((row) => row[col]));
export const product = (...matrices) => matrices.reduce((a, b) => a.map((row) => apply(transposed(b), row)));

export function rotation(yaw, pitch, roll) {
  const [cy, cp, cr] = [yaw, pitch, roll].map((angle) => Math.cos(angle * DEGREE));
  const [sy, sp, sr] = [yaw, pitch, roll].map((angle) => Math.sin(angle * DEGREE));
  return product(
    [[cy, sy, 0], [-sy, cy, 0], [0, 0, 1]],
    [[1, 0, 0], [0, cp, -sp], [0, sp, cp]],
    [[cr, 0, sr], [0, 1, 0], [-sr, 0, cr]],
  );
}

export function tiltOf([x, y, z]) {
  return { pitch: Math.atan2(y, Math.hypot(x, z)) / DEGREE, roll: Math.atan2(-x, z) / DEGREE };
}

export function anglesOf(matrix) {
  const { pitch, roll } = tiltOf(matrix[2]);
  const [[cos, sin]] = product(matrix, transposed(rotation(0, pitch, roll)));
  return { yaw: Math.atan2(sin, cos) / DEGREE, pitch, roll };
}

/** Takes a direction in a picture's export to the same thing's direction in its original. */
export const backwards = ({ pitch, roll, rotate }) => product(transposed(rotation(0, pitch, roll)), rotation(...rotate));

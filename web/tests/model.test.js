import assert from "node:assert/strict";
import { test } from "node:test";
import { chooseEncoding, NO_AXIS, sweepOf } from "../src/model/axes.js";
import { byteSize, changeInWords, duration, interval, quantity } from "../src/model/format.js";
import { keyPathAtLine, notations } from "../src/model/toml.js";

/** Checks a function against cases, each of which lists the arguments and then the result. */
function assertCases(testedFunction, cases) {
  for (const testCase of cases) {
    const args = testCase.slice(0, -1);
    assert.equal(testedFunction(...args), testCase.at(-1));
  }
}

test("figures are written as the command line writes them", () => {
  assertCases(quantity, [
    [0.0001524, "s", "152 µs"],
    [0.9996, "s", "1.00 s"],
    [4321, "s", "4320 s"],
    [999_700, "flop/s", "1.00 Mflop/s"],
    [-0.0123, "s", "-12.3 ms"],
    [0, "s", "0 s"],
    [2.5e8, "updates/s", "250M updates/s"],
    [12_345, "MB/s", "12300 MB/s"],
    [3e-20, "s", "3.00e-20 s"],
    [null, "s", "–"],
  ]);
  assertCases(byteSize, [
    [0, "0 B"],
    [2 ** 20, "1 MiB"],
    [1e6, "1 MB"],
    [1536, "1.5 KiB"],
    [1_234_567, "1234567 B"],
  ]);
  assertCases(duration, [
    [0.25, "250 ms"],
    [42, "42 s"],
    [59.97, "1 min"],
    [200, "3 min 20 s"],
    [100_800, "1 d 4 h"],
  ]);
  assertCases(changeInWords, [
    [1.31, "31% slower"],
    [1 / 2.4, "2.40× faster"],
  ]);
  assertCases(
    (low, high) => interval({ low, high }, (end) => quantity(end, "s")),
    [
      [0.001, 0.002, "1.00 – 2.00 ms"],
      [0.9, 1.1, "900 ms – 1.10 s"],
      [null, null, ""],
    ],
  );
});

test("what is typed into a field becomes the TOML that was meant", () => {
  assertCases(notations.swept.read, [
    [" 4 ", "4"],
    ["256,512,", "[256, 512]"],
    ["8KiB, 1 MiB", '["8KiB", "1 MiB"]'],
    ["1, 2 to 8 times 2", "[1, { from = 2, to = 8, times = 2 }]"],
    ["1e-5", "1e-5"],
    ["[1, 2]", "[1, 2]"],
    ["1,024", "1,024"],
  ]);
  assertCases(notations.pairs.read, [
    ["btl=self,tcp, pml = ob1", '{ btl = "self,tcp", pml = "ob1" }'],
    ['commit=1234e56,my key=a"b', '{ commit = "1234e56", "my key" = "a\\"b" }'],
  ]);
  assert.equal(notations.swept.show([1, { from: 2, to: 8, step: 2 }]), "1, 2 to 8 step 2");
  assertCases(notations.names.read, [
    ["4.10", '"4.10"'],
    ['a to b, "c",', '["a to b", "c"]'],
  ]);
  assertCases(notations.names.show, [
    [["4.10", "a to b"], "4.10, a to b"],
    ["a, b", '["a, b"]'],
  ]);
});

test("a line is traced to its key", () => {
  const source = 'name = "a"\n[[sweep]]\nnx = 1\n[[sweep]]\nparams.name = 2\n[run]\ntimeout = 3';
  assertCases(
    (line) => keyPathAtLine(source, line),
    [
      [1, "name"],
      [3, "sweep.0.nx"],
      [5, "sweep.1.params.name"],
      [7, "run.timeout"],
      [6, undefined],
    ],
  );
});

/** Writes down where each point of a chart is drawn: its x, its colour and its facet. */
function marksOf({ x, colour, facet, points }) {
  return points.map((point) => [x, colour, facet].map((axis) => axis?.valueFor(point)).join());
}

test("whatever the address asks for, no two points share a mark", () => {
  const points = [];
  for (const ranks of [1, 2]) {
    for (const n of [4, 1, 2]) {
      for (const mode of ["a", "b"]) {
        for (const variant of ["x", "y"]) {
          const inSweep = { memberships: [{ sweep: 0, order: points.length }], by_sweep: [{}] };
          points.push({ ...inSweep, ranks, variant, params: { n, mode }, metrics: {} });
        }
      }
    }
  }
  const axes = ["ranks", "n", "mode", "variant"];
  const sweep = sweepOf({ sweeps: [{ axes }], kernels: [], points }, 0);
  const byDefault = chooseEncoding(sweep, {});
  assert.deepEqual(
    [byDefault.x.name, byDefault.x.values, byDefault.colour.name],
    ["n", [1, 2, 4], "variant"],
  );

  const choices = [undefined, NO_AXIS, "unknown", ...axes];
  for (const x of choices) {
    for (const colour of choices) {
      for (const facet of choices) {
        const marks = marksOf(chooseEncoding(sweep, { x, colour, facet }));
        const areDistinct = new Set(marks).size === marks.length;
        assert.ok(marks.length > 0 && areDistinct, `${x} ${colour} ${facet}`);
      }
    }
  }
});

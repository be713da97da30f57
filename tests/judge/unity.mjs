#!/usr/bin/env node
// Judges a keyframe reduction of a Unity text asset. See ../formats/unity-anim.md.
//
//   node unity.mjs BEFORE AFTER [--tolerance X]
//
// Prints one JSON line. Exit 0: same playback and length; 1: not the same; 2: bad usage or input.
//
// Without --tolerance, AFTER must be BEFORE less whole key entries, and values must be equal
// except for the bulge that slopes under 0.0001 put on a level segment (0.0001 at most).
// With --tolerance, any component may be off by X in its own unit and surviving keys may be
// rewritten. Length, first keys, holds, object references, on/off states and every byte outside the
// key lists must hold either way. Packed m_CompressedRotationCurves are compared as bytes.
// An object-reference key's line in pptrCurveMapping counts as part of that key: both go or stay.
// @ts-nocheck
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const FLAT_SLOPE = 1e-4;
const MAX_BULGE = 5e-5;
const SAMPLES_PER_SEGMENT = 8;
const HOLD_SECONDS = 0.25;
const PING_PONG = 0,
  LOOP = 1,
  CLAMP = 2;
const RUNTIME = [
  'm_RotationCurves',
  'm_EulerCurves',
  'm_PositionCurves',
  'm_ScaleCurves',
  'm_FloatCurves',
];
const EDITOR = 'm_EditorCurves',
  EULER_EDITOR = 'm_EulerEditorCurves',
  REFERENCES = 'm_PPtrCurves';

// ---- Reading. Text is held as latin1, so string offsets are byte offsets.

/** Parses the block YAML of text[from, to). Sequence items get their byte range as `$span`. */
export function parseYaml(text, from, to) {
  const lines = [];
  for (let at = from; at < to;) {
    const end = Math.min(to, text.indexOf('\n', at) + 1 || to);
    const raw = text.slice(at, end).replace(/[ \r\n]+$/, '');
    const indent = raw.search(/[^ ]/);
    if (indent >= 0) lines.push({ at, indent, body: raw.slice(indent) });
    at = end;
  }
  let i = 0;
  const isItem = (indent) => lines[i]?.indent === indent && lines[i].body.startsWith('- ');
  const openQuote = (s) =>
    (s[0] === "'" && !/^'([^']|'')*'$/.test(s)) || (s[0] === '"' && !/^"([^"\\]|\\.)*"$/.test(s));
  const scalar = (s, indent) => {
    while (i < lines.length && (lines[i].indent > indent || openQuote(s)))
      s += ' ' + lines[i++].body;
    return s;
  };
  const sequence = (indent) => {
    const items = [];
    while (isItem(indent)) {
      const { at, body } = lines[i];
      if (/^- \w+:( |$)/.test(body)) {
        lines[i] = { at, indent: indent + 2, body: body.slice(2) };
        items.push(Object.assign(mapping(indent + 2), { $span: [at, lines[i]?.at ?? to] }));
      } else {
        i++;
        items.push({ $text: scalar(body.slice(2), indent), $span: [at, lines[i]?.at ?? to] });
      }
    }
    return items;
  };
  const mapping = (indent) => {
    const map = {};
    while (lines[i]?.indent === indent && !isItem(indent)) {
      const entry = /^([^:]+):(?: +(.*))?$/s.exec(lines[i].body);
      if (!entry) break;
      i++;
      const [, name, rest] = entry,
        next = lines[i]?.indent ?? -1;
      if (rest) map[name] = rest === '[]' ? [] : scalar(rest, indent);
      else if (next >= indent && isItem(next)) map[name] = sequence(next);
      else map[name] = next > indent ? mapping(next) : '';
    }
    return map;
  };
  const root = mapping(0);
  if (i < lines.length) throw new Error(`cannot parse the line at byte ${lines[i].at}`);
  return root;
}

function number(s) {
  if (!/^(NaN|[-+]?(Infinity|\xe2\x88\x9e|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?))$/.test(s))
    throw new Error(`not a number: ${s}`);
  return Math.fround(Number(s.replace('\xe2\x88\x9e', 'Infinity'))); // the bytes of U+221E
}

export const components = (s) =>
  s?.[0] === '{'
    ? s
        .slice(1, -1)
        .split(',')
        .map((f) => number(f.split(':')[1]?.trim()))
    : [number(s)];

function readKey(node, isReference, text) {
  const key = { time: number(node.time), span: node.$span, text: text.slice(...node.$span) };
  if (isReference) return { ...key, value: node.value.replace(/ /g, '') };
  const value = components(node.value),
    mode = Number(node.weightedMode ?? 0);
  const weight = (bit, s) => (mode & bit ? components(s) : value.map(() => 1 / 3));
  return {
    ...key,
    value,
    inSlope: components(node.inSlope),
    outSlope: components(node.outSlope),
    inWeight: weight(1, node.inWeight),
    outWeight: weight(2, node.outWeight),
  };
}

function readClip(node, text) {
  const curves = [...RUNTIME, EDITOR, EULER_EDITOR, REFERENCES].flatMap((section) =>
    (node[section] || []).map((entry) => {
      const isReference = section === REFERENCES;
      return {
        section,
        isReference,
        path: entry.path,
        attribute: entry.attribute,
        order: Number(entry.curve.m_RotationOrder ?? 4),
        isOnOff: /^m_(IsActive|Enabled)$/.test(entry.attribute),
        pre: Number(entry.curve.m_PreInfinity ?? CLAMP),
        post: Number(entry.curve.m_PostInfinity ?? CLAMP),
        keys: (isReference ? entry.curve : entry.curve.m_Curve).map((key) =>
          readKey(key, isReference, text),
        ),
      };
    }),
  );
  const mapping = node.m_ClipBindingConstant?.pptrCurveMapping || [];
  const references = curves
    .filter((c) => c.isReference)
    .flatMap((c) => c.keys.map((key) => key.value));
  const mappingInStep =
    mapping.map((item) => item.$text.replace(/ /g, '')).join() === references.join();
  const mappingLines = mapping.map((item) => ({
    span: item.$span,
    text: text.slice(...item.$span),
  }));
  return {
    name: node.m_Name,
    curves,
    mapping: mappingLines,
    mappingInStep,
    frame: 1 / (number(node.m_SampleRate ?? '60') || 60),
    stopTime: number(node.m_AnimationClipSettings?.m_StopTime ?? '0'),
    lastEvent: (node.m_Events || []).reduce((t, event) => Math.max(t, number(event.time)), 0),
  };
}

/** Returns the clips of a file and its `skeleton`: all bytes outside key entries. Non-YAML has no clips. */
export function readAsset(file) {
  const text = readFileSync(file, 'latin1'),
    clips = [];
  const headers = /^(\xef\xbb\xbf)?%YAML/.test(text)
    ? [...text.matchAll(/^--- !u!(\d+) .*\r?\n/gm)]
    : [];
  headers.forEach((header, n) => {
    if (header[1] !== '74') return;
    const root = parseYaml(
      text,
      header.index + header[0].length,
      headers[n + 1]?.index ?? text.length,
    );
    clips.push(readClip(root.AnimationClip, text));
  });
  const keys = clips.flatMap((clip) => clip.curves.flatMap((c) => c.keys.map((key) => key.span)));
  const mapped = clips.flatMap((clip) => clip.mapping.map((item) => item.span));
  let skeleton = '',
    at = 0;
  for (const [start, end] of keys.concat(mapped).sort((a, b) => a[0] - b[0])) {
    skeleton += text.slice(at, start);
    at = end;
  }
  return { clips, skeleton: skeleton + text.slice(at), keys: keys.length, bytes: text.length };
}

// ---- Evaluation

const isInfinite = (x) => Math.abs(x) === Infinity;
const isStepped = (a, b, c) => isInfinite(a.outSlope[c]) || isInfinite(b.inSlope[c]);
const playsNaN = (a, b, c) => !isStepped(a, b, c) && Number.isNaN(a.outSlope[c] + b.inSlope[c]);
const bezier = (p0, p1, p2, p3, u) =>
  p0 * (1 - u) ** 3 + 3 * u * (1 - u) * (p1 * (1 - u) + p2 * u) + p3 * u ** 3;

/** Component c between keys a and b. Hermite is the Bezier whose two weights are 1/3. */
function interpolate(a, b, c, t) {
  const m0 = a.outSlope[c],
    m1 = b.inSlope[c],
    w0 = a.outWeight[c],
    w1 = b.inWeight[c];
  if (m0 === Infinity || m1 === Infinity) return a.value[c];
  if (m0 === -Infinity || m1 === -Infinity) return b.value[c];
  if (playsNaN(a, b, c) && a.value[c] === b.value[c]) return a.value[c]; // flat, by ClipTidy's rule
  const span = b.time - a.time,
    rise = b.value[c] === a.value[c] ? 0 : b.value[c] - a.value[c];
  let u = (t - a.time) / span;
  if (w0 !== 1 / 3 || w1 !== 1 / 3) {
    let low = 0,
      high = 1;
    for (let n = 0; n < 52; n++) {
      const middle = (low + high) / 2;
      if (bezier(0, w0, 1 - w1, 1, middle) < u) low = middle;
      else high = middle;
    }
    u = low;
  }
  return a.value[c] + bezier(0, w0 * m0 * span, rise - w1 * m1 * span, rise, u);
}

/** How far a segment between equal values can stray from that value; Infinity if it is not flat. */
function bulge(a, b) {
  const flat = (m) => !(Math.abs(m) >= FLAT_SLOPE) || isInfinite(m);
  return Math.max(
    ...a.value.map((v, c) => {
      if (v !== b.value[c] || !flat(a.outSlope[c]) || !flat(b.inSlope[c])) return Infinity;
      if (isStepped(a, b, c) || playsNaN(a, b, c)) return 0;
      return (
        0.75 *
        (b.time - a.time) *
        Math.max(Math.abs(a.outSlope[c] * a.outWeight[c]), Math.abs(b.inSlope[c] * b.inWeight[c]))
      );
    }),
  );
}

function wrapTime({ keys, pre, post }, t) {
  const first = keys[0].time,
    last = keys.at(-1).time,
    period = last - first;
  if (t >= first && t <= last) return t;
  const mode = t < first ? pre : post,
    modulo = (x, n) => x - n * Math.floor(x / n);
  if (period > 0 && mode === LOOP) return first + modulo(t - first, period);
  if (period > 0 && mode === PING_PONG)
    return last - Math.abs(modulo(t - first, 2 * period) - period);
  return t < first ? first : last;
}

/** The value at `time`, and the `slack` that near-zero slopes account for there. */
export function evaluate(curve, time) {
  const { keys } = curve,
    t = wrapTime(curve, time);
  let low = 0,
    high = keys.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (keys[middle].time <= t) low = middle;
    else high = middle;
  }
  const a = keys[low],
    b = keys[low + 1];
  if (curve.isReference || !b || t === a.time) return { value: a.value, slack: 0 };
  const slack = bulge(a, b);
  return {
    value: a.value.map((_, c) => interpolate(a, b, c, t)),
    slack: Number.isFinite(slack) ? slack : 0,
    nan: a.value.map((_, c) => playsNaN(a, b, c)),
  };
}

function distance(p, q) {
  const apart = (x, y) =>
    x === y || Object.is(x, y) ? 0 : Number.isNaN(x - y) ? Infinity : Math.abs(x - y);
  const largest = (x, y) => Math.max(...x.map((v, c) => apart(v, y[c])));
  const raw = largest(p, q);
  if (raw === 0 || p.length !== 4) return raw;
  const unit = (v) => v.map((x) => x / Math.hypot(...v)); // quaternions play normalised
  return Math.hypot(...p) > 0 && Math.hypot(...q) > 0
    ? Math.min(raw, largest(unit(p), unit(q)))
    : raw;
}

function* sampleTimes(before, after, end) {
  const knots = new Set([
    0,
    end,
    ...before.keys.map((k) => k.time),
    ...after.keys.map((k) => k.time),
  ]);
  if (before.pre !== CLAMP || before.post !== CLAMP)
    for (let n = 1; n < 509; n++) knots.add((end * n) / 509);
  const times = [...knots].sort((a, b) => a - b);
  for (const [n, t] of times.entries()) {
    yield t;
    if (n + 1 < times.length)
      for (let s = 1; s < SAMPLES_PER_SEGMENT; s++)
        yield t + ((times[n + 1] - t) * s) / SAMPLES_PER_SEGMENT;
  }
}

// ---- Length

const inSections = (clip, sections) => clip.curves.filter((c) => sections.includes(c.section));

/** Where curves end. An object-reference curve lasts `frame` past its last key. */
const endOf = (curves, frame) =>
  curves.reduce(
    (end, c) =>
      c.keys.length
        ? Math.max(end, Math.fround(c.keys.at(-1).time + (c.isReference ? frame : 0)))
        : end,
    0,
  );

/** The length as played, and as the editor would rebuild it. Events are not trusted to hold it. */
const lengths = (clip) =>
  [RUNTIME, [EDITOR, EULER_EDITOR]].map((sections) =>
    endOf(inSections(clip, [...sections, REFERENCES]), clip.frame),
  );

// ---- ClipTidy's rules with the safe refinements (unity-anim.md, "The safe rule")

function countRemovable(original) {
  const clip = { ...original, curves: original.curves.map((c) => ({ ...c })) };
  const groups = [[...RUNTIME, REFERENCES], [EDITOR, REFERENCES], [EULER_EDITOR]].map((sections) =>
    inSections(clip, sections),
  );
  const ends = () => groups.map((g) => [endOf(g, 0), endOf(g, clip.frame)]).join();
  const wanted = ends();
  let count = 0;
  for (const curve of clip.curves) {
    const all = curve.keys,
      kept = (curve.keys = []);
    if (all.some((key, n) => n > 0 && !(key.time > all[n - 1].time))) {
      curve.keys = all;
      continue;
    }
    const level = (a, b) =>
      curve.isReference ? a.value === b.value : bulge(a, b) <= (curve.isOnOff ? 0 : MAX_BULGE);
    const spreadsNaN = (a, b, z) =>
      !curve.isReference &&
      a.value.some((_, c) => playsNaN(a, z, c) && !(playsNaN(a, b, c) && playsNaN(b, z, c)));
    const redundant = (a, b, z) =>
      level(a, b) && level(b, z) && level(a, z) && !spreadsNaN(a, b, z);
    for (const key of all) {
      while (kept.length > 1 && redundant(kept.at(-2), kept.at(-1), key)) kept.pop();
      kept.push(key);
    }
    while (
      curve.pre === CLAMP &&
      curve.post === CLAMP &&
      kept.length > 1 &&
      level(kept.at(-2), kept.at(-1))
    ) {
      const last = kept.pop();
      if (ends() !== wanted) {
        kept.push(last);
        break;
      }
    }
    count += all.length - kept.length;
  }
  return count;
}

// ---- Verdict

function isSubsequence(part, whole) {
  let n = 0;
  for (const key of whole) if (n < part.length && part[n].text === key.text) n++;
  return n === part.length;
}

/** The first hold of `a`, 0.25 s or longer, over which `b` moves. */
function driftingHold(a, b) {
  const holds = [];
  a.keys.slice(1).forEach((key, n) => {
    if (bulge(a.keys[n], key) > MAX_BULGE) return;
    if (holds.at(-1)?.[1] === a.keys[n].time) holds.at(-1)[1] = key.time;
    else holds.push([a.keys[n].time, key.time]);
  });
  const at = (from, to, share) => evaluate(b, from + (to - from) * share).value;
  return holds.find(
    ([from, to]) =>
      to - from >= HOLD_SECONDS &&
      Array.from({ length: 31 }, (_, n) => (n + 1) / 32).some(
        (share) => distance(at(from, to, 0), at(from, to, share)) > 4 * MAX_BULGE,
      ),
  );
}

export function judge(before, after, tolerance) {
  const shape = (asset) =>
    asset.clips
      .map((clip) => clip.curves.map((c) => c.section + (c.keys.length > 0)).join())
      .join(';');
  const sameCurves = shape(before) === shape(after),
    sameSkeleton = before.skeleton === after.skeleton;
  const report = {
    ok: false,
    clips: before.clips.length,
    keysBefore: before.keys,
    keysAfter: after.keys,
    bytesBefore: before.bytes,
    bytesAfter: after.bytes,
    maxDifference: 0,
    maxDifferenceAt: null,
    withinTolerance: sameCurves,
    sameLength: sameCurves,
    sameReferences: sameCurves,
    holdsKept: sameCurves,
    mappingKept: sameCurves,
    firstKeysKept: sameCurves,
    sameOutsideKeys: sameSkeleton,
    onlyKeysDeleted: sameCurves && sameSkeleton,
    stillRemovable: after.clips.reduce((sum, clip) => sum + countRemovable(clip), 0),
    firstProblem: null,
  };
  const fail = (check, where) => {
    report[check] = false;
    report.firstProblem ??= { check, ...where };
  };
  if (!sameCurves || !sameSkeleton)
    report.firstProblem = { check: sameCurves ? 'sameOutsideKeys' : 'sameCurves' };

  if (sameCurves)
    before.clips.forEach((clip, n) => {
      const other = after.clips[n],
        was = lengths(clip),
        is = lengths(other);
      if (was.some((length, v) => Math.abs(length - is[v]) > 2e-7 * length))
        fail('sameLength', { clip: clip.name, was, is });
      const mappingFollows = clip.mappingInStep
        ? other.mappingInStep
        : clip.mapping.length === other.mapping.length;
      if (!mappingFollows || !isSubsequence(other.mapping, clip.mapping))
        fail('mappingKept', { clip: clip.name });
      const end = Math.max(...was, clip.stopTime, clip.lastEvent);
      clip.curves.forEach((a, k) => {
        const b = other.curves[k],
          where = { clip: clip.name, section: a.section, path: a.path, attribute: a.attribute };
        const subset = isSubsequence(b.keys, a.keys);
        if (!subset && tolerance === null) fail('onlyKeysDeleted', where);
        report.onlyKeysDeleted &&= subset;
        if (subset && a.keys.length === b.keys.length && sameSkeleton) return; // the same bytes
        if (!a.keys.length) return;
        if (
          a.keys[0].time !== b.keys[0].time ||
          String(a.keys[0].value) !== String(b.keys[0].value)
        )
          fail('firstKeysKept', where);
        const hold = !a.isReference && driftingHold(a, b);
        if (hold) fail('holdsKept', { ...where, hold });
        for (const time of sampleTimes(a, b, end)) {
          const p = evaluate(a, time),
            q = evaluate(b, time);
          if (a.isReference) {
            if (p.value !== q.value) fail('sameReferences', { ...where, time });
            continue;
          }
          const difference = distance(p.value, q.value);
          if (difference > report.maxDifference)
            Object.assign(report, {
              maxDifference: difference,
              maxDifferenceAt: { ...where, time },
            });
          const rounding =
            p.slack + q.slack > 0 ? 1e-15 * (1 + Math.max(...p.value.map(Math.abs))) : 0;
          const allowed = tolerance ?? Math.min(p.slack + q.slack, 2 * MAX_BULGE) + rounding;
          const flipped = a.isOnOff && (p.value[0] === 0) !== (q.value[0] === 0);
          const spreadNaN = p.nan && q.nan?.some((nan, c) => nan && !p.nan[c]);
          if (difference > allowed || flipped || spreadNaN)
            fail('withinTolerance', { ...where, time });
        }
      });
    });
  report.ok = report.firstProblem === null;
  return report;
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  try {
    const args = process.argv.slice(2),
      flag = args.indexOf('--tolerance');
    const tolerance = flag < 0 ? null : Number(args.splice(flag, 2)[1]);
    if (args.length !== 2 || !(tolerance >= 0))
      throw new Error('usage: node unity.mjs BEFORE AFTER [--tolerance X]');
    const report = judge(readAsset(args[0]), readAsset(args[1]), tolerance);
    const line = JSON.stringify(report, (_, v) => (v === Infinity ? 'Infinity' : v));
    process.stdout.write(Buffer.from(line + '\n', 'latin1'));
    process.exitCode = report.ok ? 0 : 1;
  } catch (error) {
    console.log(JSON.stringify({ ok: false, error: error.message }));
    process.exitCode = 2;
  }

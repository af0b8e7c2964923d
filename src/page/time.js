// The stretch of time and the moment that all timelines show, and how pointer and keys change them.
/* global story, clamp, make, onKeys, onMouseLeaving */
/* exported time, formatTime, timeTicks, followTime, setUpToolbar */

const time = {
  fromS: 0,
  toS: story.lengthS,
  cell: null,  // Under the cursor.
  onZoom: [],
  onPoint: [],

  shareAt(atS) { return (atS - this.fromS) / (this.toS - this.fromS); },
  at(share) { return this.fromS + clamp(share, 0, 1) * (this.toS - this.fromS); },
  cellAt(atS) { return clamp(Math.floor(atS / story.cellS), 0, story.cells - 1); },
  cursorS() { return (this.cell * story.cellS + Math.min((this.cell + 1) * story.cellS, story.lengthS)) / 2; },

  show(fromS, toS) {
    const lengthS = clamp(toS - fromS, Math.min(4 * story.cellS, story.lengthS), story.lengthS);
    this.fromS = clamp((fromS + toS - lengthS) / 2, 0, story.lengthS - lengthS);
    this.toS = this.fromS + lengthS;
    this.onZoom.forEach(draw => draw());
    this.point(this.cell !== null && this.sees(this.cursorS()) ? this.cell : null);
  },
  sees(atS) { return atS >= this.fromS && atS <= this.toS; },
  reset() { this.show(0, story.lengthS); },
  zoom(factor) {
    const aboutS = this.cell === null ? this.at(0.5) : this.cursorS();
    this.show(aboutS - (aboutS - this.fromS) / factor, aboutS + (this.toS - aboutS) / factor);
  },

  point(cell) {
    this.cell = cell;
    this.onPoint.forEach(draw => draw());
  },
  /** The view follows the cursor. */
  step(cells) {
    const fromS = this.cell === null ? this.at(0.5) : this.cursorS();
    this.point(this.cellAt((this.cellAt(fromS) + cells + 0.5) * story.cellS));
    const halfS = (this.toS - this.fromS) / 2;
    if (!this.sees(this.cursorS())) this.show(this.cursorS() - halfS, this.cursorS() + halfS);
  },
};

/** 0.25s, 5m, 1h02m30s: fine enough to tell apart moments that are `stepS` from each other. */
function formatTime(atS, stepS = story.cellS) {
  const scale = 10 ** clamp(Math.ceil(-Math.log10(stepS)) + 1, 0, 6);
  let rest = Math.round(atS * scale);
  let text = '';
  for (const [letter, unitS] of [['d', 86400], ['h', 3600], ['m', 60], ['s', 1]]) {
    const count = unitS === 1 ? rest / scale : Math.floor(rest / scale / unitS);
    if (rest > 0 && (text || count > 0)) text += `${text && count < 10 ? '0' : ''}${count}${letter}`;
    rest -= count * unitS * scale;
  }
  return text || '0';
}

function timeTicks(widthPx) {
  const leastS = (time.toS - time.fromS) / Math.max(widthPx / 84, 2);
  const decade = 10 ** Math.floor(Math.log10(leastS));
  const steps = leastS < 10 ? [1, 2, 5, 10].map(step => step * decade) :
    [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  const stepS = steps.find(step => step >= leastS) || Math.ceil(leastS / 86400) * 86400;
  const ticks = [];
  for (let count = Math.ceil(time.fromS / stepS); count * stepS <= time.toS; ++count)
    ticks.push({v: count * stepS, label: formatTime(count * stepS, stepS)});
  return ticks;
}

/** Gives `area`, whose width is the stretch shown, the cursor, zoom by dragging, and the keys. */
function followTime(area, label, describe, moreKeys = {}) {
  const cursor = make(area, 'div', 'cursor');
  const selection = make(area, 'div', 'selection');
  const shareOf = event => clamp((event.clientX - area.getBoundingClientRect().left) / area.clientWidth, 0, 1);
  let dragFrom = null;
  const endDrag = () => {
    dragFrom = null;
    selection.style.width = 0;
  };
  area.addEventListener('pointerdown', event => {
    if (event.button !== 0) return;
    dragFrom = shareOf(event);
    area.setPointerCapture(event.pointerId);
    time.point(time.cellAt(time.at(dragFrom)));
  });
  area.addEventListener('pointermove', event => {
    const share = shareOf(event);
    time.point(time.cellAt(time.at(share)));
    if (dragFrom === null) return;
    selection.style.left = `${100 * Math.min(share, dragFrom)}%`;
    selection.style.width = `${100 * Math.abs(share - dragFrom)}%`;
  });
  area.addEventListener('pointerup', event => {
    const ends = [dragFrom, shareOf(event)];
    if (dragFrom !== null && Math.abs(ends[1] - ends[0]) * area.clientWidth > 6)
      time.show(time.at(Math.min(...ends)), time.at(Math.max(...ends)));
    endDrag();
  });
  area.addEventListener('pointercancel', endDrag);
  onMouseLeaving(area, () => time.point(null));
  area.addEventListener('dblclick', () => time.reset());
  onKeys(area, label, {
    'ArrowLeft': steps => time.step(-steps),
    'ArrowRight': steps => time.step(steps),
    'Home': () => time.step(-Infinity),
    'End': () => time.step(Infinity),
    '+': () => time.zoom(2),
    '=': () => time.zoom(2),
    '-': () => time.zoom(0.5),
    '0': () => time.reset(),
    'Escape': () => time.point(null),
    ...moreKeys,
  }, () => `${document.getElementById('moment').textContent} ${describe()}`);
  time.onPoint.push(() => {
    cursor.hidden = time.cell === null;
    if (!cursor.hidden) cursor.style.left = `${100 * clamp(time.shareAt(time.cursorS()), 0, 1)}%`;
  });
}

function setUpToolbar() {
  const byId = id => document.getElementById(id);
  byId('zoom-in').addEventListener('click', () => time.zoom(2));
  byId('zoom-out').addEventListener('click', () => time.zoom(0.5));
  byId('zoom-reset').addEventListener('click', () => time.reset());
  time.onZoom.push(() => {
    const stepS = (time.toS - time.fromS) / 10;
    byId('window').textContent = `${formatTime(time.fromS, stepS)} to ${formatTime(time.toS, stepS)}`;
  });
  time.onPoint.push(() => {
    byId('moment').textContent = '';
    if (time.cell === null) return;
    const ends = [time.cell, time.cell + 1].map(cell => formatTime(Math.min(cell * story.cellS, story.lengthS)));
    make(byId('moment'), 'b', '', ends.join(' to '));
    for (const span of story.spans.filter(one => one.fromS <= time.cursorS() && time.cursorS() < one.toS))
      make(byId('moment'), 'bdi', '', span.name);
  });
}

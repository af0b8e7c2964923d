// Grids of coloured cells: nodes by time, threads by CPU, and senders by receiver.
/* global story, time, unpack, clamp, make, colourOf, viridis, colourBar, legendKey, formatValue, formatBytes,
   timeTicks, followTime, onKeys, onMouseLeaving, sharpContext */
/* exported addHeatMap, addPlacements, addTraffic */

const percentOf = (part, whole) => `${100 * part / whole}%`;

/** The least of 1, 2, 4, 8... at which labels are `leastPx` apart. */
const strideFor = (cellPx, leastPx) => 2 ** Math.max(Math.ceil(Math.log2(leastPx / cellPx)), 0);

function labelRows(axis, labels, rowPx) {
  axis.textContent = '';
  for (let row = 0; row < labels.length; row += strideFor(rowPx, 14)) {
    const label = make(axis, 'span', '', labels[row]);
    label.title = labels[row];
    label.style.top = `${(row + 0.5) * rowPx}px`;
  }
}

function addHeatMap(figure, tracks, firstId) {
  const choice = figure.querySelector('select');
  for (const one of tracks) make(choice, 'option', '', one.title).value = one.id;
  choice.value = firstId;
  const readout = make(figure.firstChild, 'span', 'readout');
  const plot = make(figure, 'div', 'heat');
  const rowAxis = make(plot, 'div', 'rows');
  const area = make(plot, 'div', 'area');
  const canvas = make(area, 'canvas', 'gap');
  const outline = make(area, 'div', 'outline');
  const timeAxis = make(plot, 'div', 'columns');
  const legend = make(figure, 'p', 'legend');
  let track, cells, row = null;

  const columnAt = atS => clamp(Math.floor(atS / track.heat.columnS), 0, track.heat.columns - 1);
  const paint = () => {
    const {rows, columns} = track.heat;
    const context = sharpContext(canvas);
    const yOf = at => Math.round(at * canvas.height / rows.length);
    for (let x = 0; x < canvas.width; ++x) {
      // A pixel of several columns shows the highest.
      const [first, last] = [x, x + 0.999].map(edge => columnAt(time.at(edge / canvas.width)));
      rows.forEach((_, at) => {
        const known = cells.slice(at * columns + first, at * columns + last + 1).filter(value => value >= 0);
        if (known.length === 0) return;
        context.fillStyle = viridis(Math.max(...known) / track.top);
        context.fillRect(x, yOf(at), 1, yOf(at + 1) - yOf(at));
      });
    }
  };
  const draw = () => {
    track = tracks.find(one => one.id === choice.value);
    cells = unpack(track.heat.cells);
    const rowPx = clamp(Math.floor(400 / track.heat.rows.length), 4, 24);
    area.style.height = `${rowPx * track.heat.rows.length}px`;
    // Of a row of many nodes there is room for the first.
    labelRows(rowAxis, track.heat.rows.map(label => label.split(' to ')[0]), rowPx);
    timeAxis.textContent = legend.textContent = '';
    for (const tick of timeTicks(area.clientWidth)) {
      const isAtEnd = (1 - time.shareAt(tick.v)) * area.clientWidth < 4 * tick.label.length;
      make(timeAxis, 'span', isAtEnd ? 'at-end' : '', tick.label).style.left = percentOf(time.shareAt(tick.v), 1);
    }
    colourBar(legend, '0', formatValue(track.top, track.unit));
    if (cells.some(Number.isNaN)) legendKey(legend, 'gap', 'no data');
    make(legend, 'span', '', track.heat.caption);
    paint();
  };
  const read = () => {
    const {rows, columns} = track.heat;
    outline.hidden = time.cell === null || row === null || row >= rows.length;
    readout.textContent = '';
    if (outline.hidden) return;
    Object.assign(outline.style, {top: percentOf(row, rows.length), height: percentOf(1, rows.length)});
    make(readout, 'bdi', '', rows[row]);
    readout.append(': ');
    make(readout, 'b', '', formatValue(cells[row * columns + columnAt(time.cursorS())], track.unit));
  };
  const setRow = at => { row = clamp(at, 0, track.heat.rows.length - 1); };
  const stepRow = rows => {
    setRow(row === null ? 0 : row + rows);
    time.step(0);
  };
  const pointRow = event => setRow(Math.floor(event.offsetY / area.clientHeight * track.heat.rows.length));
  for (const type of ['pointermove', 'pointerdown']) area.addEventListener(type, pointRow);
  area.addEventListener('keydown', event => {
    if (row === null && ['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(event.key)) row = 0;
  });
  followTime(area, 'Heat map', () => readout.textContent,
    {ArrowUp: steps => stepRow(-steps), ArrowDown: steps => stepRow(steps)});
  choice.addEventListener('change', () => {
    draw();
    read();
  });
  time.onZoom.push(draw);
  time.onPoint.push(read);
}

/**
 * A grid with a cursor for pointer and keys. `grid` has the labels of `rows` and `columns`, and `cellPx`, which
 * gives a cell's size for the room that there is. Of a row and a column, `describe` gives a sentence, and `cellAt`
 * either the name of a `plain` colour, or a `share` of the scale and a `text` for cells of `textPx` or wider.
 * Gives the element above the columns, and the function that draws.
 */
function addGrid(figure, grid) {
  const {rows, columns} = grid;
  const scroller = make(figure, 'div', 'sideways');
  const plot = make(scroller, 'div', 'grid');
  make(plot, 'div', 'corner', grid.rowTitle);
  const above = make(plot, 'div', 'above');
  const rowAxis = make(plot, 'div', 'rows');
  const area = make(plot, 'div', 'area');
  const canvas = make(area, 'canvas');
  const outline = make(area, 'div', 'outline');
  const columnAxis = make(plot, 'div', 'columns');
  make(plot, 'div', 'column-title', grid.columnTitle);
  const readout = make(figure, 'p', 'readout');
  let [row, column] = [0, 0];

  const leave = () => {
    outline.hidden = true;
    readout.textContent = '';
  };
  const point = (toRow, toColumn) => {
    [row, column] = [clamp(toRow, 0, rows.length - 1), clamp(toColumn, 0, columns.length - 1)];
    outline.hidden = false;
    Object.assign(outline.style, {top: percentOf(row, rows.length), height: percentOf(1, rows.length),
      left: percentOf(column, columns.length), width: percentOf(1, columns.length)});
    readout.textContent = grid.describe(row, column);
  };
  const step = (down, right) => steps => {
    point(row + down * steps, column + right * steps);
    outline.scrollIntoView({block: 'nearest', inline: 'nearest'});
  };
  leave();
  for (const type of ['pointermove', 'pointerdown']) {
    area.addEventListener(type, event => point(Math.floor(event.offsetY / area.clientHeight * rows.length),
      Math.floor(event.offsetX / area.clientWidth * columns.length)));
  }
  onMouseLeaving(area, leave);
  area.addEventListener('focus', () => point(row, column));
  area.addEventListener('blur', leave);
  onKeys(area, grid.label, {ArrowUp: step(-1, 0), ArrowDown: step(1, 0), ArrowLeft: step(0, -1),
    ArrowRight: step(0, 1), Home: step(0, -Infinity), End: step(0, Infinity)}, () => readout.textContent);

  const draw = () => {
    const [widthPx, heightPx] = grid.cellPx(figure.clientWidth - rowAxis.clientWidth - 12);
    Object.assign(area.style, {width: `${widthPx * columns.length}px`, height: `${heightPx * rows.length}px`});
    labelRows(rowAxis, rows, heightPx);
    columnAxis.textContent = '';
    const stride = strideFor(widthPx, 8 * Math.max(...columns.map(label => label.length)) + 6);
    for (let at = 0; at < columns.length; at += stride)
      make(columnAxis, 'span', '', columns[at]).style.left = percentOf(at + 0.5, columns.length);
    const context = sharpContext(canvas);
    const xOf = at => Math.round(at * canvas.width / columns.length);
    const yOf = at => Math.round(at * canvas.height / rows.length);
    const gap = Math.min(widthPx, heightPx) >= 8 ? 1 : 0;
    const colours = {empty: colourOf('empty'), allowed: colourOf('allowed')};
    const font = `${11 * devicePixelRatio}px ${getComputedStyle(figure).fontFamily}`;
    Object.assign(context, {font, textAlign: 'center', textBaseline: 'middle'});
    rows.forEach((_, y) => columns.forEach((__, x) => {
      const {plain, share, text} = grid.cellAt(y, x);
      context.fillStyle = plain ? colours[plain] : viridis(share);
      context.fillRect(xOf(x), yOf(y), xOf(x + 1) - xOf(x) - gap, yOf(y + 1) - yOf(y) - gap);
      if (plain || widthPx < grid.textPx || heightPx < 14) return;
      context.fillStyle = share < 0.5 ? '#fff' : '#000';
      context.fillText(text(), xOf(x + 0.5), yOf(y + 0.5));
    }));
  };
  return {above, draw};
}

/** A bar over each run of CPUs for which `nameOf` gives the same name. */
function addBands(parent, className, cpus, nameOf) {
  const lane = make(parent, 'div', className);
  for (let from = 0, to = 1; from < cpus.length; from = to++) {
    const name = nameOf(from);
    while (to < cpus.length && nameOf(to) === name) ++to;
    if (name === '') continue;
    const band = make(lane, 'span', '', name);
    band.title = name;
    Object.assign(band.style, {left: percentOf(from, cpus.length), width: percentOf(to - from, cpus.length)});
  }
  if (!lane.firstChild) lane.remove();
}

function addPlacement(figure, {cpus, gpus, threads}) {
  const percents = threads.map(thread => unpack(thread.percent));
  const allowed = threads.map(thread => unpack(thread.isAllowed));
  const near = gpus.map(gpu => unpack(gpu.isNear));
  const named = (word, number) => (number === null ? '' : `${word} ${number}`);
  const gpusNear = at => gpus.filter((_, gpu) => near[gpu][at]).map(gpu => gpu.label).join(', ').replace(/ GPU/g, '');
  const describe = (row, at) => {
    const place = [named('core', cpus[at].core), named('NUMA', cpus[at].numa), gpusNear(at) && `near ${gpusNear(at)}`]
      .filter(Boolean).join(', ');
    const use = percents[row][at] > 0 ? `ran for ${formatValue(percents[row][at], '%')} of its life` :
      ['not allowed', 'allowed, but never seen there'][allowed[row][at]];
    return `${threads[row].label} on CPU ${cpus[at].number}${place && ` (${place})`}: ${use}`;
  };
  figure.style.flexBasis = `${Math.max(400, 220 + 12 * cpus.length)}px`;
  const {above, draw} = addGrid(figure, {
    label: 'Threads by CPU',
    rowTitle: 'Thread',
    columnTitle: 'CPU',
    rows: threads.map(thread => thread.label),
    columns: cpus.map(cpu => String(cpu.number)),
    cellPx: roomPx => [clamp(Math.floor(roomPx / cpus.length), 3, 64), clamp(Math.floor(560 / threads.length), 5, 22)],
    textPx: 36,
    cellAt: (row, at) => {
      const percent = percents[row][at];
      if (percent === 0) return {plain: allowed[row][at] ? 'allowed' : 'empty'};
      return {share: percent / 100, text: () => `${percent < 1 ? '<1' : Math.round(percent)}%`};
    },
    describe,
  });
  addBands(above, 'gpus', cpus, gpusNear);
  addBands(above, 'domains', cpus, at => named('NUMA', cpus[at].numa));
  if (cpus.some((cpu, at) => at > 0 && cpu.core !== null && cpu.core === cpus[at - 1].core))
    addBands(above, 'cores', cpus, at => named('core', cpus[at].core));
  return draw;
}

/** Gives the functions that draw. */
function addPlacements(section) {
  const legend = make(section, 'p', 'legend');
  colourBar(legend, 'Ran there for 0', '100% of its life');
  legendKey(legend, 'allowed', 'allowed, but never seen there');
  legendKey(legend, 'empty', 'not allowed');
  return [...section.querySelectorAll('figure')].map((figure, at) => addPlacement(figure, story.placements[at]));
}

/** Gives the function that draws. */
function addTraffic(figure) {
  const {size, ranks, ranksPerCell} = story.traffic;
  const bytes = unpack(story.traffic.bytes);
  const sent = bytes.filter(value => value > 0);
  const [least, most] = [Math.min(...sent), Math.max(0, ...sent)];
  const isLogarithmic = most > 100 * least;
  const shareOf = value => (isLogarithmic ? Math.log(value / least) / Math.log(most / least) : value / most);
  const firsts = Array.from({length: size}, (_, at) => at * ranksPerCell);
  const nameOf = at => {
    const last = Math.min(firsts[at] + ranksPerCell, ranks) - 1;
    return last > firsts[at] ? `ranks ${firsts[at]}-${last}` : `rank ${last}`;
  };
  const {draw} = addGrid(figure, {
    label: 'Bytes by sender and receiver',
    rowTitle: 'Sender',
    columnTitle: 'Receiver',
    rows: firsts.map(String),
    columns: firsts.map(String),
    cellPx: roomPx => Array(2).fill(clamp(Math.floor(Math.min(roomPx, size > 32 ? 640 : 512) / size), 2, 64)),
    textPx: 60,
    cellAt: (from, to) => {
      const value = bytes[from * size + to];
      return value > 0 ? {share: shareOf(value), text: () => formatBytes(value)} : {plain: 'empty'};
    },
    describe: (from, to) => `From ${nameOf(from)} to ${nameOf(to)}: ${formatBytes(bytes[from * size + to])}`,
  });
  const legend = make(figure, 'p', 'legend');
  if (isLogarithmic) colourBar(legend, formatBytes(least), `${formatBytes(most)}, logarithmic`);
  else colourBar(legend, '0', formatBytes(most));
  legendKey(legend, 'empty', 'nothing sent');
  return draw;
}

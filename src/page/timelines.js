// A line for each metric, with the steps and marks behind it.
/* global Dygraph, story, time, unpack, clamp, make, colourOf, legendKey, formatValue, formatTime, timeTicks,
   followTime */
/* exported addSpans, addTimeline */

// Neighbouring marks differ in colour.
story.spans.filter(span => span.isMark).forEach((span, at) => { span.kind = at % 2 ? 'mark-b' : 'mark-a'; });
story.spans.filter(span => !span.isMark).forEach(span => { span.kind = 'step'; });

/** Named bars above the timelines, in as few lanes as keep them apart: marks first, then steps. */
function addSpans(parent) {
  const lanes = [];
  const bars = [true, false].flatMap(isMark => story.spans.filter(span => span.isMark === isMark)).map(span => {
    let lane = lanes.findIndex(last => last.isMark === span.isMark && last.toS <= span.fromS + story.cellS / 2);
    if (lane < 0) lane = lanes.length;
    lanes[lane] = span;
    const bar = make(parent, 'div', span.kind, span.name);
    bar.title = `${span.name}: ${formatTime(span.fromS)} to ${formatTime(span.toS)}`;
    bar.addEventListener('click', () => time.show(span.fromS, span.toS));
    return {span, lane, bar};
  });
  const lanePx = clamp(Math.floor(160 / lanes.length), 3, 22);
  parent.style.height = `${lanes.length * lanePx}px`;
  parent.classList.toggle('crowded', lanePx < 16);
  time.onZoom.push(() => {
    for (const {span, lane, bar} of bars) {
      const [left, right] = [span.fromS, span.toS].map(atS => 100 * clamp(time.shareAt(atS), 0, 1));
      bar.hidden = left === right;
      Object.assign(bar.style,
        {left: `${left}%`, width: `${right - left}%`, top: `${lane * lanePx}px`, height: `${lanePx - 2}px`});
    }
  });
}

function shadeSpans(context, area, xOf) {
  const hasMarks = story.spans.some(span => span.isMark);
  // One path for each kind, so that steps side by side do not add up to black.
  for (const kind of ['step', 'mark-a', 'mark-b']) {
    // Two shades on each other would make a third, so beside marks a step keeps only its edges.
    const isOutlined = kind === 'step' && hasMarks;
    context.beginPath();
    for (const span of story.spans.filter(one => one.kind === kind)) {
      const [left, right] = [xOf(span.fromS), xOf(span.toS)];
      if (isOutlined) [left, right].forEach(x => context.rect(x, area.y, 1, area.h));
      else context.rect(left, area.y, Math.max(right - left - 1, 1), area.h);
    }
    context.fillStyle = colourOf(isOutlined ? 'allowed' : kind);
    context.fill();
  }
}

/** In whole pixels, so that a peak narrower than one still shows. */
function shadeRange(context, graph, xOf, {least, most}) {
  context.beginPath();
  for (let cell = time.cellAt(time.fromS); cell <= time.cellAt(time.toS); ++cell) {
    if (!(most[cell] > least[cell])) continue;
    const [left, top] = [xOf(cell * story.cellS), graph.toDomYCoord(most[cell])];
    context.rect(left, top, Math.max(xOf((cell + 1) * story.cellS) - left, 1), graph.toDomYCoord(least[cell]) - top);
  }
  context.fill();
}

function drawLimit(context, area, y) {
  context.strokeStyle = colourOf('text');
  context.setLineDash([5, 4]);
  context.beginPath();
  context.moveTo(area.x, y);
  context.lineTo(area.x + area.w, y);
  context.stroke();
}

function hueOf(id) {
  if (id.startsWith('gpu') && id !== 'gpu_power') return 'purple';
  if (id.endsWith('power')) return 'orange';
  if (id === 'memory' || id === 'page_cache') return 'green';
  return id === 'mpi' ? 'vermilion' : 'blue';
}

function graphOptions(track, series, widthPx) {
  const underlayCallback = (context, area, graph) => {
    const xOf = atS => Math.round(area.x + area.w * clamp(time.shareAt(atS), 0, 1));
    context.save();
    shadeSpans(context, area, xOf);
    if (track.limit !== null) drawLimit(context, area, Math.round(graph.toDomYCoord(track.limit)) + 0.5);
    context.fillStyle = colourOf(hueOf(track.id));
    context.globalAlpha = 0.25;
    shadeRange(context, graph, xOf, series);
    context.restore();
  };
  // dygraphs parses labels as HTML, so it is given figures and never a name.
  const valueTicks = () => [0, track.top / 2, track.top].map(v => ({v, label: formatValue(v)}));
  const gutterPx = parseFloat(colourOf('gutter'));
  const ticks = timeTicks(widthPx);
  const labelPx = 8 * Math.max(1, ...ticks.map(tick => tick.label.length));
  return {
    labels: ['time', 'value'],
    dateWindow: [time.fromS, time.toS],
    valueRange: [0, track.top],
    yRangePad: 6,
    rightGap: 0,
    stepPlot: true,
    strokeWidth: 1.5,
    colors: [colourOf(hueOf(track.id))],
    gridLineColor: colourOf('rule'),
    gridLineWidth: 1,
    axisLineColor: colourOf('rule'),
    axisLabelFontSize: 12,
    legend: 'never',
    interactionModel: {},
    underlayCallback,
    axes: {
      x: {ticker: () => ticks, axisLabelWidth: labelPx, drawGrid: false},
      y: {ticker: valueTicks, axisLabelWidth: gutterPx - 6},
    },
  };
}

function addTimeline(track) {
  const figure = document.getElementById(track.id);
  const series = {line: unpack(track.line), least: unpack(track.least), most: unpack(track.most)};
  figure.style.setProperty('--hue', `var(--${hueOf(track.id)})`);
  const readout = make(figure.firstChild, 'span', 'readout');
  const legend = make(figure.firstChild, 'span', 'legend');
  legendKey(legend, 'line', track.lineLabel);
  if (series.most.some((most, cell) => most > series.least[cell])) legendKey(legend, 'range', 'lowest to highest');
  if (track.limit !== null) legendKey(legend, 'limit', `${formatValue(track.limit, track.unit)} requested`);
  const plot = make(figure, 'div', 'plot');
  const holder = make(plot, 'div', 'graph');
  const area = make(plot, 'div', 'area');
  followTime(area, track.title, () => readout.textContent);

  // The last point only ends the last step.
  const points = series.line.map((value, cell) => [cell * story.cellS, Number.isNaN(value) ? null : value]);
  points.push([points.length * story.cellS, points[points.length - 1][1]]);
  let graph = null;
  time.onZoom.push(() => {
    if (figure.closest('details:not([open])')) return;
    Object.assign(holder.style, {width: `${plot.clientWidth}px`, height: `${plot.clientHeight}px`});
    const options = graphOptions(track, series, area.clientWidth);
    if (graph === null) graph = new Dygraph(holder, points, options);
    graph.resize();
    graph.updateOptions(options);
  });
  time.onPoint.push(() => {
    readout.textContent = '';
    if (time.cell === null) return;
    make(readout, 'b', '', formatValue(series.line[time.cell], track.unit));
    const [least, most] = [series.least, series.most].map(values => formatValue(values[time.cell]));
    if (least !== most) readout.append(` (${least} to ${most})`);
  });
}

// Builds the charts that the page has room for, and draws them again when its width or colours change.
/* global story, time, setUpToolbar, addSpans, addTimeline, addHeatMap, addPlacements, addTraffic, enhanceTable */

const root = document.documentElement;
const drawers = [];

function drawAll() {
  root.style.setProperty('--screen-width', `${document.body.offsetWidth}px`);
  drawers.forEach(draw => draw());
}

function setUpTimelines() {
  setUpToolbar();
  addSpans(document.getElementById('spans'));
  story.tracks.forEach(addTimeline);
  const mapped = story.tracks.filter(track => track.heat);
  if (mapped.length > 0) {
    const blamed = [...document.querySelectorAll('#findings a')].map(link => link.hash.slice(1));
    const firstId = [...blamed, 'gpu', mapped[0].id].find(id => mapped.some(track => track.id === id));
    addHeatMap(document.getElementById('heat'), mapped, firstId);
  }
  const redraw = () => time.show(time.fromS, time.toS);
  const more = document.getElementById('more');
  if (more) more.addEventListener('toggle', redraw);
  drawers.push(redraw);
}

function setUpTheme() {
  const button = document.getElementById('theme');
  const system = matchMedia('(prefers-color-scheme: dark)');
  let isDark = system.matches;
  const show = dark => {
    root.dataset.theme = dark ? 'dark' : 'light';
    button.textContent = dark ? 'Light' : 'Dark';
    drawAll();
  };
  button.addEventListener('click', () => show(isDark = !isDark));
  system.addEventListener('change', () => show(isDark = system.matches));
  addEventListener('beforeprint', () => show(false));
  addEventListener('afterprint', () => show(isDark));
  show(isDark);
}

root.classList.add('has-scripts');
document.querySelectorAll('table').forEach(enhanceTable);
if (story.tracks.length > 0) setUpTimelines();
if (story.placements.length > 0) drawers.push(...addPlacements(document.getElementById('placement')));
if (story.traffic.size > 0) drawers.push(addTraffic(document.querySelector('#traffic figure')));
setUpTheme();
addEventListener('resize', drawAll);

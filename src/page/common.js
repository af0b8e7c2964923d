// What all charts share: the data, elements, colours and words for figures.
/* exported story, unpack, clamp, make, colourOf, viridis, colourBar, legendKey, formatValue, formatBytes, speak,
   onKeys, onMouseLeaving, sharpContext */

const story = JSON.parse(document.getElementById('story').textContent);

/** Undoes `packed` in chart_json.cpp. NaN is a gap. */
function unpack(text) {
  const digits = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
  const values = [];
  let value = NaN;
  for (const word of text.match(/~|.../g) || []) {
    if (word !== '~') {
      const code = [...word].reduce((sum, digit) => sum * 64 + digits.indexOf(digit), 0) - 2;
      value = code < 0 ? [NaN, 0][code + 2] : Number(`${1000 + code % 9000}e${Math.floor(code / 9000) - 12}`);
    }
    values.push(value);
  }
  return values;
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** Names reach the page only as `text`, which is never parsed. */
function make(parent, tag, className = '', text = '') {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

const colourOf = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const viridisStops = ['#440154', '#482475', '#414487', '#355f8d', '#2a788e', '#21918c', '#22a884', '#44bf70',
  '#7ad151', '#bddf26', '#fde725'];
const viridisShades = Array.from({length: 256}, (_, shade) => {
  const place = shade / 255 * (viridisStops.length - 1);
  const [low, high] = [Math.floor(place), Math.ceil(place)];
  const channel = (stop, at) => parseInt(viridisStops[stop].slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map(at =>
    Math.round(channel(low, at) + (channel(high, at) - channel(low, at)) * (place - low)))})`;
});
const viridis = share => viridisShades[Math.round(clamp(share, 0, 1) * 255)];

function colourBar(legend, least, most) {
  const item = make(legend, 'span', '', least);
  make(item, 'i', 'ramp').style.background = `linear-gradient(to right, ${viridisStops})`;
  item.append(most);
}

function legendKey(legend, className, text) {
  const item = make(legend, 'span');
  make(item, 'i', className);
  item.append(text);
}

/** The page holds four significant digits. */
function formatValue(value, unit = '') {
  if (Number.isNaN(value)) return 'no data';
  const digits = value.toLocaleString('en', {maximumSignificantDigits: value < 1000 ? 3 : 4});
  return unit === '%' || unit === '' ? digits + unit : `${digits} ${unit}`;
}

function formatBytes(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  const power = clamp(Math.floor(Math.log2(bytes * 1.001) / 10), 0, units.length - 1);
  return formatValue(bytes / 1024 ** power, units[power]);
}

/** For screen readers. */
function speak(text) {
  document.getElementById('spoken').textContent = text;
}

/** Makes a chart a tab stop. `actions` by key get how many steps to take, and `describe` says the outcome. */
function onKeys(element, label, actions, describe) {
  element.tabIndex = 0;
  element.setAttribute('role', 'application');
  element.setAttribute('aria-label', `${label}. The arrow keys read values.`);
  element.addEventListener('keydown', event => {
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event.shiftKey ? 10 : 1);
    speak(describe());
  });
}

/** Keys scroll the page from under a resting mouse, which must not take their cursor away. */
function onMouseLeaving(element, leave) {
  element.addEventListener('pointerleave', event => {
    if (event.pointerType === 'mouse' && !document.querySelector('[role=application]:focus-visible')) leave();
  });
}

/** Clears the canvas and gives it one pixel for each of the screen's. */
function sharpContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  return canvas.getContext('2d');
}

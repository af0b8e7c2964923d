// Sorts tables and folds trees. A plain table is a tree of one level.
/* global clamp, make */
/* exported enhanceTable */

function treeOf(rows) {
  const path = [{children: [], depth: -1}];
  [...rows].forEach((row, position) => {
    const node = {row, position, children: [], depth: Number(row.style.getPropertyValue('--depth')), isOpen: true};
    while (path[path.length - 1].depth >= node.depth) path.pop();
    path[path.length - 1].children.push(node);
    path.push(node);
  });
  return path[0];
}

const descendants = node => node.children.flatMap(child => [child, ...descendants(child)]);

/** What is unknown comes last either way. */
function comparison(column, isText, sign) {
  const collator = new Intl.Collator('en', {numeric: true});
  const keyOf = node => (isText ? node.row.cells[column].textContent : node.row.cells[column].dataset.v);
  return (left, right) => {
    const [one, other] = [keyOf(left), keyOf(right)];
    const order = one && other ? sign * (isText ? collator.compare(one, other) : one - other) : !one - !other;
    return order || left.position - right.position;
  };
}

function addSorting(table, root) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const isText = heading.classList.contains('t');
    const orders = isText ? ['ascending', 'descending', null] : ['descending', 'ascending', null];
    const title = heading.textContent;
    heading.textContent = '';
    make(heading, 'button', '', title).addEventListener('click', () => {
      const order = orders[(orders.indexOf(heading.getAttribute('aria-sort')) + 1) % orders.length];
      headings.forEach(one => one.removeAttribute('aria-sort'));
      if (order) heading.setAttribute('aria-sort', order);
      const compare = order ? comparison(column, isText, order === 'ascending' ? 1 : -1) :
        (left, right) => left.position - right.position;
      for (const node of [root, ...descendants(root)]) node.children.sort(compare);
      table.tBodies[0].append(...descendants(root).map(node => node.row));
    });
  });
}

function showChildren(node, isShown) {
  for (const child of node.children) {
    child.row.hidden = !isShown;
    showChildren(child, isShown && child.isOpen);
  }
}

function addFolding(node) {
  const cell = node.row.cells[0];
  const name = cell.textContent;
  cell.textContent = '';
  const button = make(cell, 'button', '', name);
  button.setAttribute('aria-expanded', true);
  button.addEventListener('click', () => {
    node.isOpen = !node.isOpen;
    button.setAttribute('aria-expanded', node.isOpen);
    showChildren(node, node.isOpen);
  });
}

function enhanceTable(table) {
  const root = treeOf(table.tBodies[0].rows);
  if (table.tBodies[0].rows.length > 1) addSorting(table, root);
  descendants(root).filter(node => node.children.length > 0).forEach(addFolding);
  for (const cell of table.querySelectorAll('td[data-v]')) {
    if (!cell.textContent.includes('%')) continue;
    cell.className = 'share';
    cell.style.setProperty('--share', `${clamp(cell.dataset.v, 0, 100)}%`);
  }
}

// The address, `#/SCREEN/ID/MOVE?view`, which holds all that a reload or Back should bring back.
// A change of move or view replaces the history's entry, so Back leads to the screen before.

function parts() {
  const [path, query] = location.hash.split(/\?(.*)/);
  return { path: path.split("/").slice(1), view: new URLSearchParams(query) };
}

/** @param {(string | number)[]} path @param {URLSearchParams} view */
function write(path, view) {
  const address = `#/${path.join("/")}${view.size ? `?${view}` : ""}`;
  if (address !== location.hash) history.replaceState(history.state, "", address);
}

/** The screen's name, and what follows it. */
export const currentPath = () => parts().path;

/** A setting of the view. @param {string} name */
export const viewed = (name) => parts().view.get(name);

/**
 * Change some settings of the view. One that is null, false or empty is left out.
 * @param {Record<string, string | number | boolean | null | undefined>} settings
 */
export function remember(settings) {
  const { path, view } = parts();
  for (const [name, value] of Object.entries(settings)) {
    if (value == null || value === false || value === "") view.delete(name);
    else view.set(name, value === true ? "1" : `${value}`);
  }
  write(path, view);
}

/**
 * Change the move and keep the view, unless the visitor has just left for another screen.
 * @param {string} screen
 * @param {string} id
 * @param {string | number | null} [move]
 */
export function moveTo(screen, id, move) {
  const { path, view } = parts();
  if (path[0] !== screen || path[1] !== id) return;
  write(move == null ? [screen, id] : [screen, id, move], view);
}

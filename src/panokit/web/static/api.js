// Requests to the server.

/** The server answered, and would answer the same again. */
export class Refusal extends Error {}

export async function request(method, path, { json, ...options } = {}) {
  if (json) Object.assign(options, { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } });
  let response;
  try {
    response = await fetch(`api/${path}`, { method, ...options });
  } catch {
    throw new Error("the server doesn't answer; is panokit serve still running?");
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(problem.detail ?? response.statusText);
}

export async function call(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export function previewPath(picture, view) {
  return `pictures/${picture.id}/preview?${new URLSearchParams({ ...view, stamp: picture.stamp })}`;
}

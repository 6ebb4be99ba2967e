// token.js - the access token in the link that opened the page. The server exchanges the token for a cookie, so this
// module removes the token from the address bar.

/** A frame keeps its token in the address, because a frame has no address bar and may be denied cookies. */
const isFramed = window.top !== window;

export const linkToken = new URLSearchParams(location.search).get('token') || null;

/** The parameters that every address of this page must keep for a reload to work. */
export const keptInAddress = { token: isFramed ? linkToken : null };

if (linkToken && !isFramed) {
  const url = new URL(location.href);
  url.searchParams.delete('token');
  history.replaceState(null, '', url);
}

// links.js - links to other pages, which keep the current scope.

/** @import { Params } from '../base/types.js' */
/** @import { Child } from './dom.js' */
import { pageUrl } from '../base/url.js';
import { h } from './dom.js';

/** @param {Params} params @param {...Child} children */
export const pageLink = (params, ...children) => h('a', { href: pageUrl(params) }, ...children);

/** @param {Params} params @param {string} text */
export const linkButton = (params, text) => h('a', { class: 'button', href: pageUrl(params) }, text);

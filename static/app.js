// app.js - the entry point of the scripts. The build bundles this module with all that it imports.

import { embedded } from './base/embedded.js';
import { PAGES } from './pages/page_table.js';
import { startApp } from './shell/app.js';

// A report holds the answers of only some pages.
startApp(Object.fromEntries(Object.entries(PAGES).filter(([view]) => embedded?.pages.includes(view) ?? true)));

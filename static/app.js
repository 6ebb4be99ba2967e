// app.js - the entry point of the scripts. The build joins this module and all that it imports into one file.

import { embedded } from './base/embedded.js';
import { PAGES } from './pages/page_table.js';
import { startApp } from './shell/app.js';

// A report holds the answers of only some pages.
startApp(Object.fromEntries(Object.entries(PAGES).filter(([view]) => embedded?.pages.includes(view) ?? true)));

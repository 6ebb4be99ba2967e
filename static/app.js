// app.js - the entry point of the scripts. The build joins this module and all that it imports into one file.

import { PAGES } from './pages/page_table.js';
import { startApp } from './shell/app.js';

startApp(PAGES);

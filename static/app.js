// app.js - the entry point of the scripts. The build joins this module and all that it imports into one file.

import './shell/app.js';

// What the compiler, the engine and the commands use and Node 20 lacks. Import this once the dependencies are installed.
import 'core-js/es/iterator/index.js'
import 'core-js/es/map/group-by.js'
import 'core-js/es/object/group-by.js'
import 'core-js/es/promise/with-resolvers.js'
import 'core-js/es/set/is-subset-of.js'

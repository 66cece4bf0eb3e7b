import { Session } from "./session";
import { setUpTheme } from "./theme";

setUpTheme();
new Session().start();

package mt5

import (
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// track keeps the login, the holder's name and the terminal's folders out of a recording.
func track(env upstream.Env) recording.Track {
	return env.Recording.Hiding(
		recording.Fields("", "login"),
		recording.Fields(`^/account$`, "name"),
		recording.Fields(`^/terminal$`, "path", "data_path", "commondata_path"),
	)
}

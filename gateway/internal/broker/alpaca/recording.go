package alpaca

import (
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// track keeps the account's number and id out of a recording.
func track(env upstream.Env) recording.Track {
	return env.Recording.Hiding(
		recording.Fields("", "account_number", "account_id"),
		recording.Fields(`^/v2/account$`, "id", "user_id"),
	)
}

package kite

import (
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// track keeps the client's id and details out of a recording.
func track(env upstream.Env) recording.Track {
	return env.Recording.Hiding(recording.Fields("",
		"user_id", "account_id", "placed_by", "user_name", "user_shortname", "email", "avatar_url", "phone", "pan",
		"app_id", "api_key", "access_token", "public_token"))
}

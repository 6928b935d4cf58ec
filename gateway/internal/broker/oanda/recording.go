package oanda

import (
	"strings"

	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// track keeps the ids of the user and their accounts out of a recording.
func track(settings Settings, env upstream.Env) recording.Track {
	// An account's id is site-division-user-account. The long part is the user's id.
	env.Recording.Hide(append(strings.Split(settings.Account, "-"), settings.Account)...)
	return env.Recording.Hiding(
		recording.Fields("", "accountID", "userID", "createdByUserID", "accountUserID", "alias", "mt4AccountID"),
		recording.Fields(`^/v3/accounts$`, "id"),
	)
}

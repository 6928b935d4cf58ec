package mt4

import (
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

// track keeps the login and the holder's name out of a recording.
func track(settings Settings, env upstream.Env) recording.Track {
	env.Recording.Hide(settings.Login)
	return env.Recording.Hiding(recording.Fields("^"+ordersFile+"$", "name", "number"))
}

func (d *Driver) record(exchange recording.Exchange) {
	exchange.Time = d.now().UTC()
	d.recording.Add(exchange)
}

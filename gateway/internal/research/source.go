package research

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// MaxSources keeps what a reply says about a topic's sources small.
const MaxSources = 5

// The most bytes of each part of an item.
const (
	AuthorBytes = 40
	TitleBytes  = 160
	TextBytes   = 200
)

// StreamBytes bounds the reply of a source of items.
const StreamBytes = 4 << 20

// Settings are those of one source of items.
type Settings struct {
	Name      string `config:"name"`
	URL       string `config:"url"`
	UserAgent string `config:"userAgent"`
}

// Service describes the source to the upstream client. Its errors give a
// status and never a body, which may echo a key that is in the URL.
func (s Settings) Service(baseURL string, limit httpclient.Limit) httpclient.Service {
	return httpclient.Service{
		Name: s.Name, URL: baseURL, Renew: "check its url in the config",
		Header: map[string]string{
			"User-Agent": cmp.Or(s.UserAgent, "tickside/"+api.Version+" (feed reader for market research)"),
		},
		Limits: map[httpclient.Class]httpclient.Limit{"": limit}, CoolDown: time.Minute,
		Explain: ExplainStatus,
	}
}

// ExplainStatus reports any status but success by its name.
func ExplainStatus(reply httpclient.Reply) *httpclient.Fault {
	if reply.Status/100 == 2 {
		return nil
	}
	return &httpclient.Fault{Reason: http.StatusText(reply.Status)}
}

// Entry is an item, already made plain.
type Entry struct {
	api.Item
	// Revised is when its text last changed, if the source says.
	Revised time.Time
}

// Batch is a source's answer, in any order.
type Batch struct {
	Entries []Entry
	// Archive is set if the source was asked for the window itself, not for its newest items.
	Archive bool
}

// Source gives headlines or posts.
type Source interface {
	Name() string
	// Read may return items outside the window. The result is shared, so it is read-only.
	Read(ctx context.Context, ticker string, window Window) (Batch, error)
}

// NewCache returns the cache of one source's answers.
func NewCache() *cache.Cache[string, Batch] {
	return &cache.Cache[string, Batch]{TTL: time.Minute, Size: 128}
}

const windowLength = 7 * 24 * time.Hour

// Window is the week that a study looks at, both ends included.
type Window struct {
	From, To time.Time
	// dated is set if the caller gave a date, and past if that is over.
	dated, past bool
}

// WindowOf counts back from a date, or from now if that is sooner.
func WindowOf(date api.Moment, now time.Time) Window {
	to := time.Unix(min(date.Last(), now.Unix()), 0).UTC()
	return Window{
		From: to.Add(time.Second - windowLength), To: to, dated: !date.IsZero(), past: date.Last() < now.Unix(),
	}
}

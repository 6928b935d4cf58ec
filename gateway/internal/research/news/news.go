// Package news reads headlines from RSS and Atom feeds.
package news

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
)

// replyBytes leaves room for the other parts of a study in one reply to a model.
const replyBytes = 2600

var topic = research.Topic{Name: "news", Noun: "news", Example: "[yahoo, google]"}

var presets = map[string]Preset{
	"yahoo": {Base: "https://feeds.finance.yahoo.com", Path: "/rss/2.0/headline?s={symbol}&region=US&lang=en-US"},
	"google": {
		Base: "https://news.google.com", Path: "/rss/search?q={symbol}+stock+when:7d&hl=en-US&gl=US&ceid=US:en",
		Aggregator: true,
	},
}

// News serves gather_news_data.
type News struct{ research.Reader }

// New checks the settings. It makes no connection.
func New(sources []research.Settings, now func() time.Time) (*News, error) {
	n := &News{research.Reader{Topic: topic, Now: now}}
	for _, settings := range sources {
		source, err := NewFeed(settings, presets[settings.Name], "yahoo, google")
		if err != nil {
			return nil, err
		}
		n.Sources = append(n.Sources, source)
	}
	return n, nil
}

// Gather returns the newest headlines of the week up to the request's date.
func (n *News) Gather(ctx context.Context, request *api.StudyRequest) (*api.News, error) {
	reading, items, err := n.Read(ctx, request)
	if err != nil {
		return nil, err
	}
	reply := &api.News{Reading: reading, Items: items}
	research.Fit(reply, &reply.Reading, &reply.Items, replyBytes)
	return reply, nil
}

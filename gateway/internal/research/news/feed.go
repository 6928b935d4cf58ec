package news

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mmcdole/gofeed"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/research"
)

// politeRate is our own choice: these feeds publish no limit.
var politeRate = httpclient.Limit{Count: 120, Per: time.Minute}

// pacedFreshness is how long the answers of a service that allows few requests are reused.
const pacedFreshness = 10 * time.Minute

// Preset is a feed that is known by name. The zero Preset is none.
type Preset struct {
	Base, Path string
	// Aggregator is set if titles end in " - Publisher", and descriptions are only links.
	Aggregator bool
	// Pause, if set, is the least time between two requests that the service allows.
	Pause time.Duration
}

// Feed is one RSS or Atom feed, as a study.Source.
type Feed struct {
	name       string
	template   template
	aggregator bool
	keys       *strings.Replacer
	client     *httpclient.Client
	cache      *cache.Cache[string, research.Batch]
}

// NewFeed opens the URL template of the settings or, if they have none, the preset, at their URL if any.
// known names the presets, for an error.
func NewFeed(settings research.Settings, preset Preset, known string) (*Feed, error) {
	f := &Feed{
		name: settings.Name, template: template(settings.URL), aggregator: preset.Aggregator,
		cache: research.NewCache(),
	}
	rate := politeRate
	if !f.template.has("{symbol}") {
		if preset.Path == "" {
			return nil, fmt.Errorf("%s needs a url with {symbol} in it; the names that need none are %s", f.name, known)
		}
		if strings.Contains(settings.URL, "?") {
			return nil, fmt.Errorf("%s needs {symbol} in a url that has a query", f.name)
		}
		f.template = template(strings.TrimSuffix(cmp.Or(settings.URL, preset.Base), "/") + preset.Path)
		if preset.Pause > 0 {
			rate, f.cache.TTL = httpclient.Limit{Count: 1, Per: preset.Pause}, pacedFreshness
		}
	}
	origin, err := f.template.origin()
	if err == nil {
		service := settings.Service(origin, rate)
		service.XML, f.keys = true, f.template.keyHider()
		f.client, err = httpclient.New(service)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

// Name is the operator's name for the feed.
func (f *Feed) Name() string { return f.name }

// Read fetches the feed. It never follows an item's link.
func (f *Feed) Read(ctx context.Context, ticker string, window research.Window) (research.Batch, error) {
	address := f.template.fill(ticker, window)
	return f.cache.Get(ctx, address, func(ctx context.Context) (research.Batch, error) {
		batch := research.Batch{Archive: f.template.has("{to}")}
		request, err := requestFor(address)
		if err != nil {
			return batch, err
		}
		reply, err := f.client.Read(ctx, request, nil)
		if api.HasCode(err, api.NotFound) {
			return batch, api.Errorf(api.FeedUnavailable, "%s answered 404: its url is wrong, or it has no feed for %s",
				f.name, ticker)
		} else if err != nil {
			return batch, err
		}
		// The parser would take any JSON object, such as an error's, for a JSON Feed with no items.
		parsed, err := gofeed.NewParser().Parse(bytes.NewReader(reply.Body))
		if err != nil || parsed.FeedType == "json" {
			return batch, api.Errorf(api.FeedUnavailable,
				"%s sent something other than RSS or Atom, such as a web page or a feed cut short", f.name)
		}
		for _, item := range parsed.Items {
			if entry := f.entryOf(item); entry.Title != "" || entry.Text != "" {
				batch.Entries = append(batch.Entries, entry)
			}
		}
		return batch, nil
	})
}

func (f *Feed) entryOf(item *gofeed.Item) research.Entry {
	title, text, author := item.Title, cmp.Or(item.Description, item.Content), ""
	if len(item.Authors) > 0 {
		author = item.Authors[0].Name
	}
	if f.aggregator {
		text = ""
		if dash := strings.LastIndex(title, " - "); dash > 0 {
			title, author = title[:dash], title[dash+len(" - "):]
		}
	}
	plain := func(text string, limit int) string { return research.Plain(f.keys.Replace(text), limit) }
	link := research.Link(item.Link)
	if f.keys.Replace(link) != link {
		link = ""
	}
	return research.Entry{
		Item: api.Item{
			Published: timeOf(cmp.Or(item.PublishedParsed, item.UpdatedParsed)), Source: f.name, Link: link,
			Author: plain(author, research.AuthorBytes), Title: plain(title, research.TitleBytes),
			Text: plain(text, research.TextBytes),
		},
		Revised: timeOf(item.UpdatedParsed),
	}
}

func timeOf(parsed *time.Time) time.Time {
	if parsed == nil {
		return time.Time{}
	}
	return parsed.UTC().Truncate(time.Second)
}

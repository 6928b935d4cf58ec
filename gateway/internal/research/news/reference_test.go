//go:build reference

package news_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
)

func TestTheRecordedGoogleFeed(t *testing.T) {
	recorded, err := os.ReadFile("../../../../../shared/reference/feeds/data/news/google_news_fr_2020.xml")
	if err != nil {
		t.Fatal(err)
	}
	feed := open(t, research.Settings{Name: "google", URL: serve(t, string(recorded)).URL})
	items := gather(t, feed, "2020-03-08").Items
	if len(items) != 1 || !strings.HasPrefix(items[0].Link, "https://news.google.com/__i/rss/rd/articles/CBMi") {
		t.Fatalf("%+v", items)
	}
	same(t, items[0], api.Item{
		Published: time.Date(2020, 3, 8, 10, 32, 7, 0, time.UTC), Source: "google", Author: "RTBF", Link: items[0].Link,
		Title: "Coronavirus en Belgique: 200 cas détectés au total, un nombre limité de tests effectués par manque " +
			"de réactifs",
	})
	same(t, gather(t, feed, "2020-03-15").Found, 0)
	_, err = ask(t, feed, "AAPL", "2020-03-07")
	fails(t, err, api.Unsupported, "cannot reach back")
}

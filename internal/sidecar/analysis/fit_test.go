package analysis

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

// A part's own note would count items that are gone, and give a date that skips them.
func TestACutPartNoLongerSaysWhereItsNextPageStarts(t *testing.T) {
	reading := api.Reading{
		Found: 30, Truncated: "These are the newest 10 of 30. For the next, give date 2026-01-01T00:00:00Z.",
	}
	items := func(bytes int) (list []api.Item) {
		for range 10 {
			list = append(list, api.Item{Text: strings.Repeat("x", bytes)})
		}
		return list
	}
	for _, newsIsLong := range []bool{true, false} {
		d := &api.Dossier{News: &api.News{Reading: reading, Items: items(10)}, Social: &api.Social{
			Reading: reading, Posts: items(10),
		}}
		long, cut, whole, tool := &d.News.Items, &d.News.Reading, &d.Social.Reading, "gather_news_data"
		if !newsIsLong {
			long, cut, whole, tool = &d.Social.Posts, whole, cut, "gather_social_data"
		}
		*long = items(1500)
		trimEvidence(d)
		if len(*long) == 10 || strings.Contains(cut.Truncated, "date") || !strings.Contains(cut.Truncated, tool) {
			t.Errorf("%d items are left, under the note %q", len(*long), cut.Truncated)
		}
		if whole.Truncated != reading.Truncated {
			t.Errorf("the part that was not cut says %q", whole.Truncated)
		}
	}
}

package news_test

import (
	"testing"

	"github.com/tickside/tickside/gateway/internal/research"
)

func TestAFeedThatRepeatsItsKeyDoesNotPassItOn(t *testing.T) {
	server := serve(t, rss(
		`<item><title>Key s3cret/0123 expires</title><description>Renew `+
			`s3cret/0123</description><link>https://wire.example/1?apiKey=s3cret%2F0123</link></item>`,
		`<item><title>New semiconductors</title><link>https://wire.example/2?topic=semiconductors</link></item>`,
	))
	items := gather(t, open(t, research.Settings{
		Name: "wire", URL: server.URL + "/?q={symbol}&topic=semiconductors&design=New&apiKey=s3cret%2F0123",
	}), "").Items
	var got [][]string
	for _, item := range items {
		got = append(got, []string{item.Title, item.Text, item.Link})
	}
	same(t, got, [][]string{{"Key [hidden] expires", "Renew [hidden]", ""}, {"New semiconductors", "",
		"https://wire.example/2?topic=semiconductors"}})
}

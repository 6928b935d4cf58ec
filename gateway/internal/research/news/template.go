package news

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/research"
)

// template is a feed's URL, with {symbol} and perhaps {from} and {to} in its path or query.
type template string

func (t template) has(placeholder string) bool { return strings.Contains(string(t), placeholder) }

// origin checks the template, and returns the part that no caller can change. Its errors do not quote it.
func (t template) origin() (string, error) {
	// The parser refuses a brace in the scheme, user, host or port.
	address, err := url.Parse(string(t))
	if err != nil || address.Fragment != "" {
		return "",
			errors.New("url must look like https://host/path?q={symbol}, with {symbol} only in its path or query")
	}
	if _, err := url.ParseQuery(address.RawQuery); err != nil {
		return "", errors.New("url has a ; or a stray % in its query; write %3B or %25")
	}
	if strings.ContainsAny(t.fill(research.ProbeTicker, research.Window{}), "{}") {
		return "", errors.New("url has a placeholder other than {symbol}, {from} and {to}")
	}
	return (&url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host}).String(), nil
}

var keyParameter = regexp.MustCompile(`(?i)key|token|secret|auth|pass|sig`)

// shortestKey keeps a setting such as design=new from being redacted out of ordinary words.
const shortestKey = 8

// keyHider redacts the keys in the query of a checked template, which a private feed may repeat in its items.
func (t template) keyHider() *strings.Replacer {
	_, query, _ := strings.Cut(string(t), "?")
	parameters, _ := url.ParseQuery(query) // origin has read it
	var pairs []string
	for name, values := range parameters {
		for _, value := range values {
			if keyParameter.MatchString(name) && len(value) >= shortestKey && !strings.Contains(value, "{") {
				pairs = append(pairs, value, "[hidden]", url.QueryEscape(value), "[hidden]")
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// fill escapes the ticker as for a query, which suits a path too, as a ticker has no space.
func (t template) fill(ticker string, window research.Window) string {
	return strings.NewReplacer(
		"{symbol}", url.QueryEscape(ticker), "{from}", window.From.Format(time.DateOnly), "{to}",
		window.To.Format(time.DateOnly),
	).Replace(string(t))
}

func requestFor(filled string) (httpclient.Request, error) {
	address, err := url.Parse(filled)
	if err != nil {
		return httpclient.Request{}, errors.New("a feed's url is not valid once filled in")
	}
	path, slash := strings.CutSuffix(address.EscapedPath(), "/")
	return httpclient.Request{
		Path: path, TrailingSlash: slash, Query: address.Query(), MaxBytes: research.StreamBytes,
	}, nil
}

package openapi

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"html/template"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// originMark stands for the server's own address, which only a request can tell.
const originMark = "%ORIGIN%"

// pagePolicy allows the page's own style and nothing else: it has no script.
func pagePolicy() string {
	hash := sha256.Sum256([]byte(pageStyle))
	return "default-src 'none'; img-src data:; style-src 'sha256-" + base64.StdEncoding.EncodeToString(
		hash[:],
	) + "'; frame-ancestors 'none'; base-uri 'none'"
}

// Section is the routes under one heading.
type Section struct {
	Name   string
	Routes []Route
}

// Sections groups the routes by heading, in the order in which each first appears.
func (c Contract) Sections() []Section {
	var sections []Section
	for _, route := range c.Routes {
		i := slices.IndexFunc(sections, func(s Section) bool { return s.Name == route.Group() })
		if i < 0 {
			i, sections = len(sections), append(sections, Section{Name: route.Group()})
		}
		sections[i].Routes = append(sections[i].Routes, route)
	}
	return sections
}

func (c Contract) html() ([]byte, error) {
	page, err := template.New("docs").Funcs(template.FuncMap{
		"fields":  Fields,
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"version": func() string { return api.Version },
		"quote":   ShellQuote,
		"origin":  func() string { return originMark },
		"failure": jsonbind.OutputSchema[api.Error],
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, c)
	return out.Bytes(), err
}

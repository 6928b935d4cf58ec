package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// ResourceFamily is a set of documents whose URIs are Prefix and a name.
type ResourceFamily struct {
	Name, Description string
	Prefix            string // such as config://configs/
	Variable          string // what the template calls the name
	MIMEType          string
	Scope             api.Scope
	// List returns the names there are now.
	List func(ctx context.Context) ([]string, error)
	// Read returns one document, or an api.NotFound error.
	Read func(ctx context.Context, name string) (string, error)
}

// Template is the family's URI template.
func (f ResourceFamily) Template() string { return f.Prefix + "{" + f.Variable + "}" }

// AddResources registers a family.
func (c *Catalog) AddResources(family ResourceFamily) { c.resources = append(c.resources, family) }

// Resources returns the families that the context's caller may read.
func (c *Catalog) Resources(ctx context.Context) []ResourceFamily {
	return slices.DeleteFunc(
		slices.Clone(c.resources),
		func(f ResourceFamily) bool { return c.permit(ctx, f.Name, f.Scope) != nil },
	)
}

// ReadResource returns a document and its media type. A family's prefix alone lists its names, one a line.
func (c *Catalog) ReadResource(ctx context.Context, uri string) (text, mimeType string, err error) {
	for _, family := range c.resources {
		if name, ok := strings.CutPrefix(uri, family.Prefix); ok || uri+"/" == family.Prefix {
			if err := c.permit(ctx, "reading "+family.Template(), family.Scope); err != nil {
				return "", "", err
			}
			if !ok {
				names, err := family.List(ctx)
				return strings.Join(names, "\n") + "\n", "text/plain", err
			}
			text, err := family.Read(ctx, name)
			return text, family.MIMEType, err
		}
	}
	return "", "", api.Errorf(api.NotFound, "Resource not found: %s", api.Excerpt(uri))
}

package main

import (
	"errors"
	"net/http"
	"time"
)

// probeCommand is the health check of an image that has no shell or curl.
type probeCommand struct {
	URL string `arg:"" help:"The URL to check, such as http://127.0.0.1:8000/health."`
}

func (c *probeCommand) Run() error {
	client := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{}} // no proxy
	response, err := client.Get(c.URL)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

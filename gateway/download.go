package gateway

import (
	"context"
	"errors"

	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/download"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
)

type (
	// DownloadRequest names a series to download.
	DownloadRequest = download.Request
	// DownloadResult describes its file.
	DownloadResult = download.Result
)

// Download saves a series from any feed but the files as a file in DataDir, or updates that file.
func (s *Server) Download(ctx context.Context, request DownloadRequest) (DownloadResult, error) {
	folder := download.Folder{Dir: s.options.DataDir}
	var others []feed.Feed
	for _, candidate := range s.options.Feeds.Feeds() {
		if _, ok := candidate.(*files.Feed); ok {
			folder.Files = candidate
		} else {
			others = append(others, candidate)
		}
	}
	if folder.Files == nil {
		return DownloadResult{}, errors.New("there is no folder of bar files to save to")
	}
	folder.Market = marketdata.Market{
		Feeds: feed.NewChain(others...), Now: s.options.Now, Overrides: s.options.Config.Instruments,
	}
	return folder.Download(ctx, request)
}

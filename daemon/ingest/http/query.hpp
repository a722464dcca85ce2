#pragma once

#include "ingest/http/api.hpp"
#include "ingest/http/receipt.hpp"
#include "ingest/router.hpp"

namespace spillway {

// Answers what clients ask before they write. The receipt gets the answer, perhaps before this returns.
void answer_query(const QueryRequest& request, std::string_view form, std::shared_ptr<const Router> router,
                  DatabaseRegistry& registry, const std::shared_ptr<Receipt>& receipt);

}  // namespace spillway

// The conditional swap, a word in each cycle. Each port has a word for each cluster, cluster 0's
// lowest.
//
// The operands' words come 2 cycles after the controls. Those of the first result leave after the
// slack, and those of the second follow them.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_cswap (
    input  wire                                          clk,
    input  wire                                          reading,  // for each word of a READ
    input  wire                                          first,    // for its first word
    input  wire                                          swap,     // sampled with `first`
    input  wire                                          cs1,      // sampled with `first`
    input  wire [`UCURVE_CLUSTERS*`UCURVE_WORD_BITS-1:0] a,
    input  wire [`UCURVE_CLUSTERS*`UCURVE_WORD_BITS-1:0] b,
    output wire [`UCURVE_CLUSTERS*`UCURVE_WORD_BITS-1:0] result
);
    localparam WORD = `UCURVE_WORD_BITS, BUS = `UCURVE_CLUSTERS * WORD;

    reg  held_swap = 1'b0, held_cs1 = 1'b0;
    reg  swapping = 1'b0, doing_cs1 = 1'b0;
    wire arriving;

    always @(posedge clk) begin
        if (first) {held_swap, held_cs1} <= {swap, cs1};
        {swapping, doing_cs1} <= {held_swap, held_cs1};
    end
    ucurve_delay #(.BITS(1), .CYCLES(2)) arrival (.clk(clk), .in(reading), .out(arriving));

    wire [BUS-1:0] new_a, new_b, late_b;

    generate
        if (`UCURVE_CSWAP_VERSION == 3) begin : between_clusters
            wire [WORD-1:0] a0, a1, b0, b1;
            assign {a1, a0, b1, b0} = {a, b};
            wire [WORD-1:0] chosen = swapping ? b1 : b0, other = swapping ? b0 : b1;
            assign new_a = swapping ? {a0, a1} : {a1, a0};
            assign new_b = {doing_cs1 ? other : chosen, chosen};
        end else begin : within_cluster
            assign {new_a, new_b} = swapping ? {b, a} : {a, b};
            wire unused = doing_cs1;
        end
    endgenerate

    // The next READ is two elements away or more, so both results can share one line.
    ucurve_delay #(.BITS(BUS), .CYCLES(`UCURVE_ELEMENT_WORDS)) second (
        .clk(clk), .in(new_b), .out(late_b)
    );
    ucurve_delay #(.BITS(BUS), .CYCLES(`UCURVE_CSWAP_SLACK)) slack (
        .clk(clk), .in(arriving ? new_a : late_b), .out(result)
    );
endmodule

`default_nettype wire

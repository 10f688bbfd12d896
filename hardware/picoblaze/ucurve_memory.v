// Block RAM with one write port and one clocked read port. It starts as FILE has it, or as zeros.
`default_nettype none

module ucurve_memory #(
    parameter WIDTH = 18,
    parameter DEPTH = 1024,
    parameter FILE = ""
) (
    input  wire                     clk,
    input  wire                     write,
    input  wire [$clog2(DEPTH)-1:0] write_address,
    input  wire [WIDTH-1:0]         word_in,
    input  wire                     read,  // without it, word_out holds
    input  wire [$clog2(DEPTH)-1:0] read_address,
    output reg  [WIDTH-1:0]         word_out
);
    // Nothing uses a word that is read while it is written.
    (* ram_style = "block", no_rw_check *)
    reg [WIDTH-1:0] words [0:DEPTH-1];

    generate
        if (FILE != "") begin : preloaded
            initial $readmemh(FILE, words);
        end else begin : blank
            integer i;
            initial for (i = 0; i < DEPTH; i = i + 1) words[i] = {WIDTH{1'b0}};
        end
    endgenerate

    always @(posedge clk) begin
        if (write) words[write_address] <= word_in;
        if (read) word_out <= words[read_address];
    end
endmodule

`default_nettype wire
